/** The most that is read from one file or probe. */
export const MAX_EVIDENCE_BYTES = 16_000_000;

/** How long one pattern may search one file or probe's output. */
export const PATTERN_TIMEOUT_MS = 1000;

/** Evidence that can't be read this many times in a row puts its fact in the review queue. */
export const FAILURES_BEFORE_REVIEW = 3;

/** The longest JSON path, pattern or expected text. */
export const MAX_OPTION_LENGTH = 2000;
