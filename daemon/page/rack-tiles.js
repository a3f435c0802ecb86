// A tile for each cage of the rack.
export {};
