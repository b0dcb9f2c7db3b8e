/** The generated words, with each letter or word put into another script. */
export const scripts = {
  Hindi: (text) =>
    text.replace(/[a-z]/g, (letter) => "बदफगकलमनपरसतवजािीुो"["bdfgklmnprstvzaeiou".indexOf(letter)] ?? letter),
  // Two ideographs a word, with a particle in place of each space.
  Japanese: (text) =>
    text
      .split(" ")
      .map((word) => {
        const code = [...word].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 4_000_000, 7);
        return String.fromCodePoint(0x4e00 + (code % 2000), 0x4e00 + Math.floor(code / 2000));
      })
      .join("の"),
};
