const DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
const MONTH =
  "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const PERIOD = "(?:week(?:end)?|month|quarter|sprint|semester|term|spring|summer|autumn|fall|winter)";
const COUNT = "(?:\\d{1,3}|an?|one|two|three|four|five|six|ten|(?:a )?few|(?:a )?couple of)";
const UNIT = "(?:hour|day|week|month)s?";

let pattern: RegExp | undefined;

/** The English phrase that gives a text an end date, such as "until Friday"; undefined if there is none. */
export function soundsTemporary(text: string): string | undefined {
  pattern ??= new RegExp(
    `\\b(?:${[
      `(?:until|till|til|through) (?:the )?(?:end of|next|tomorrow|further notice|${DAY}|${MONTH}|\\d{4}-\\d\\d(?:-\\d\\d)?|\\d{1,2}(?:st|nd|rd|th)|\\d{1,2} ${MONTH})(?<!${DAY} (?:through|till|til|until) ${DAY})`,
      `(?:this|next) (?:${PERIOD}|${DAY})`,
      "this (?:morning|afternoon|evening)",
      `(?:for )?the (?:next|coming) (?:${COUNT} )?${UNIT}`,
      `for the rest of the (?:day|year|${PERIOD})`,
      `back (?:on ${DAY}|in ${COUNT} ${UNIT})`,
      "today|tonight|tomorrow|temporarily|right now|for now|for the time being|at the moment",
    ].join("|")})\\b`.replaceAll(" ", "\\s"),
    "i",
  );
  return pattern.exec(text)?.[0];
}
