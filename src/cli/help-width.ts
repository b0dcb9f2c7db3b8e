/**
 * The build gives this to yargs in place of string-width, whose Unicode tables take longer to load than a search takes
 * to run. yargs measures only the help, which is ASCII.
 */
export default (text: string): number => text.length;
