// A sentence model finds any two texts on one subject alike. These are the particulars that a paraphrase also keeps.

const UNITS =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'
const ORDINALS = 'third fourth fifth sixth seventh eighth ninth tenth'
const NUMBER_WORDS = new Map<string, number>([
  ...UNITS.split(' ').map((word, i) => [word, i] as const),
  ...TENS.split(' ').map((word, i) => [word, 20 + 10 * i] as const),
  ...ORDINALS.split(' ').flatMap((word, i) => [[word, 3 + i] as const, [`${word}s`, 3 + i] as const]),
  ...Object.entries({ twice: 2, double: 2, half: 2, triple: 3, thrice: 3, quarter: 4, dozen: 12 }),
])
const SCALES = new Map(Object.entries({ hundred: 100, thousand: 1000, million: 1e6 }))
const NUMBER = new RegExp(
  String.raw`(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.\d+|\d+|\b(?:${TENS.replaceAll(' ', '|')})[- ](?:${UNITS.split(' ').slice(1, 10).join('|')})\b|[a-z]+)(?: (${[...SCALES.keys()].join('|')})\b)?`,
  'g',
)

/** The numbers in digits or in English words. Not 1, which is also an article. */
export function numbersIn(text: string): Set<number> {
  const numbers = new Set<number>()
  for (const [, spelled, scale = ''] of text.normalize('NFKC').toLowerCase().matchAll(NUMBER)) {
    const value = /\d/.test(spelled!)
      ? Number(spelled!.replaceAll(',', ''))
      : spelled!.split(/[- ]/).reduce((sum, word) => sum + (NUMBER_WORDS.get(word) ?? NaN), 0)
    // $0.40 is 40 cents, and 0.25 is 25%.
    const whole = value < 1 ? Math.round(value * 100) : value * (SCALES.get(scale) ?? 1)
    if (whole > 1) numbers.add(whole)
  }
  return numbers
}

export function countShared<T>(one: ReadonlySet<T>, other: ReadonlySet<T>): number {
  let shared = 0
  for (const each of one) if (other.has(each)) shared++
  return shared
}

/** A rewording may drop a number or work one out, but it keeps most. A text that says more may have more. */
export function numbersDiffer(one: ReadonlySet<number>, other: ReadonlySet<number>, isOneLonger: boolean): boolean {
  const [fewer, more] = [Math.min(one.size, other.size), Math.max(one.size, other.size)]
  if (fewer === 0) return more >= 3
  const shared = countShared(one, other)
  return shared < (2 / 3) * fewer || (!isOneLonger && shared < 0.6 * more) || (shared === 1 && more >= 3)
}

/** What an English question asks for. The first that fits holds. */
const ASKS_FOR = Object.entries({
  amount: /\bhow (many|much|long|old|far|tall|big)\b|\bwhat number\b/i,
  time: /^when(?!.*, )|\b(what|which) (year|date|day)\b|^what (is|was) the (\w+ )?date\b/i,
  person: /^who(?!se)|^(which|what) (actor|actress|singer|person|player)\b/i,
  place: /^where/i,
  reason: /^why\b/i,
})

/** `Who built it?` is not `When was it built?`. It tells only of one short sentence. */
export function askForOtherThings(one: string, other: string): boolean {
  const [a, b] = [one, other].map((text) =>
    text.length > 160 || /[.?!]\s+\S/.test(text) ? undefined : ASKS_FOR.find(([, pattern]) => pattern.test(text))?.[0],
  )
  return a !== undefined && b !== undefined && a !== b
}
