import { isBlank, strip } from '../core/text.js'

const LABELS = /(?<=^|\n\n)(?:title: ([^\n]*?), )?source: /g
const PUNCTUATION = /[\p{P}\p{S}]/gu
// `3.5` does not hold the answer `5`.
const BETWEEN_WORDS = /(?!(?<=\d)[.,]\d)[\p{P}\p{S}]/gu
// Korean has spaces, but joins its particles to the word before them.
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]\p{M}*/gu
const ARTICLES = / (?:a|an|the)(?= )/g

/** Whether a neighbor has nothing but its labels, and perhaps a title. */
export function isEmptyNeighbor(neighbor: string): boolean {
  return isBlank(neighbor.replace(LABELS, ''))
}

/** The words of a text, each between spaces. A character of a script without spaces is a word. */
function words(text: string, splitAtPunctuation: boolean): string {
  const folded = text.normalize('NFKC').toLowerCase()
  const split = splitAtPunctuation ? folded.replace(BETWEEN_WORDS, ' ') : folded
  return ` ${split.replace(PUNCTUATION, '').replace(UNSPACED, ' $& ')} `.replace(/\s+/g, ' ')
}

/**
 * Whether a passage holds one of the answers as whole words, without case, punctuation and articles, as SQuAD's
 * evaluation compares them. That joins `Carolina's` and `1914–1918` into one word each, so punctuation is also tried
 * as a space.
 */
export function holdsAnswer(passage: string, answers: readonly string[]): boolean {
  const text = passage.replace(LABELS, '$1\n')
  return [true, false].some((splitAtPunctuation) => {
    const all = words(text, splitAtPunctuation)
    const bare = all.replace(ARTICLES, '')
    return answers.some((answer) => {
      const wanted = words(answer, splitAtPunctuation)
      // An answer such as `%` or `A` would be nothing once normalised, and nothing is in every passage.
      if (wanted === ' ') return !isBlank(answer) && text.includes(strip(answer))
      const wantedBare = wanted.replace(ARTICLES, '')
      return wantedBare === ' ' ? all.includes(wanted) : bare.includes(wantedBare)
    })
  })
}
