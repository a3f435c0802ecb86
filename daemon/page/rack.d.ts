// The parts of the protocol that the rack reads.
