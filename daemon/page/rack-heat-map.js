// The calls of all cages, by hour.
export {};
