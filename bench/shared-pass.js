import { measureInVitest, median } from './support.js'

export const title = 'Five tokenizer matchers on one corpus, against one pass'

const CASES = {
  onePass: 'measureTokenizer',
  five: 'five matchers',
  fiveRepeatingAll: 'five matchers, with repeats: 2',
}
const ROUNDS = 5

export function run() {
  const rounds = Array.from({ length: ROUNDS }, () =>
    Object.keys(CASES).map((CASE) => measureInVitest('shared-pass', { CASE })),
  )
  const seconds = Object.keys(CASES).map((_, i) => median(rounds.map((round) => round[i])))
  return Object.values(CASES).map((name, i) => ({
    case: name,
    seconds: seconds[i].toFixed(2),
    ratio: (seconds[i] / seconds[0]).toFixed(2),
  }))
}
