// A fact's rowid in the full-text table is made of its length and its number. Every list of postings then starts
// with the shortest facts, newest first, which is the order in which BM25 ranks them: a list can be cut short.
const NUMBERS = 2 ** 32;
const MAX_LENGTH = 2 ** 16;

export const postingId = (n: number, length: number) => Math.min(length, MAX_LENGTH) * NUMBERS + (NUMBERS - 1 - n);
export const lengthOf = (posting: number) => Math.floor(posting / NUMBERS);
export const numberOf = (posting: number) => NUMBERS - 1 - (posting % NUMBERS);

/** The term that a fact has besides `term` if it has that more than once. */
export const repeated = (term: string) => `${term}+`;
