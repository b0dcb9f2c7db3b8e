/** One word of a command that a person pastes into a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function shellLine(words: string[]): string {
  return words.map(shellWord).join(" ");
}
