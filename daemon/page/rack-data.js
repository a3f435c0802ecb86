// Fetches the figures that the rack shows.
export {};
