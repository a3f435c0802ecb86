import js from "@eslint/js";

// tsc already checks that every name is defined.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }];
