// The card of one cage.

/** @type {View} */
export async function showCard() {}
