# To build for another Python, pass --variant python=3.12, for instance.
python: ["3.14"]
c_compiler_version: ["14"]
# This is the oldest glibc on which the package runs. The one before, 2.28, lacks sem_clockwait.
c_stdlib: [sysroot]
c_stdlib_version: ["2.34"]
