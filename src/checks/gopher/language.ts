import type { WordList } from './words.js'

/** The commonest words of languages that write with few accents or none. None of them is usual in English. */
const MARKERS = new Set(
  [
    'der und das ist nicht ein eine den mit von zu auf sich im dem wird',
    'les des et est une dans pour qui que du sur pas au il',
    'el los las y en por con para una del se es',
    'os uma não em com da dos ao',
    'di che è della per gli sono nel alla',
    'het een van zijn niet voor dat op te',
    'och att är det som på og er til af av ikke',
    'yang dan dengan untuk dari ini tidak itu',
    'na ya wa kwa katika za ni',
    'ja ei että tai oli se ovat',
    'się nie jest że w z je',
    'ang ng mga sa',
  ].flatMap((words) => words.split(' ')),
)
const FEWEST_MARKERS = 2
/** Of the words. */
const LEAST_SHARE = { markers: 0.05, accented: 0.15, otherScript: 0.3 }

/** Whether a text is plainly in a language other than English. A list of English keywords is not. */
export function isOtherLanguage({ spellings, counts }: WordList): boolean {
  const found = { words: 0, markers: 0, accented: 0, otherScript: 0 }
  let differentMarkers = 0
  spellings.forEach((word, id) => {
    if (!/\p{L}/u.test(word)) return
    const count = counts[id]!
    found.words += count
    if (!/\p{sc=Latin}/u.test(word)) found.otherScript += count
    else if (/(?![a-z])\p{sc=Latin}|\p{M}/iu.test(word)) found.accented += count
    if (!MARKERS.has(word)) return
    found.markers += count
    differentMarkers++
  })
  const isCommon = (kind: keyof typeof LEAST_SHARE): boolean => found[kind] > LEAST_SHARE[kind] * found.words
  return isCommon('otherScript') || isCommon('accented') || (differentMarkers >= FEWEST_MARKERS && isCommon('markers'))
}
