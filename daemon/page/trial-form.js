// Starts and corrects trials.
export {};
