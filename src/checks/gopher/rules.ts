// The limits are those of Rae et al. (2021), "Scaling Language Models", appendix A.1.1.
import type { Advice } from '../../core/report.js'
import type { Measured, MeasuredDocument } from './document.js'

/** For each rule: another limit, or `false` to turn it off. Shares are from 0 to 1. */
export interface GopherLimits {
  /** Default: 50. */
  minWords?: number | false
  /** Default: 100,000. */
  maxWords?: number | false
  /** The mean, in characters. Default: 3. */
  minWordLength?: number | false
  /** Default: 10. */
  maxWordLength?: number | false
  /** For each word. Default: 0.1. */
  maxHashes?: number | false
  /** For each word. Default: 0.1. */
  maxEllipses?: number | false
  /** Default: 0.9. */
  maxBulletLines?: number | false
  /** Default: 0.3. */
  maxEllipsisLines?: number | false
  /** The share of words with a letter. Default: 0.8. */
  minAlphabeticWords?: number | false
  /** Different ones. Default: 2. */
  minStopWords?: number | false
  /** Default: 0.3. */
  maxRepeatedParagraphs?: number | false
  /** The share of the characters in them. Default: 0.2. */
  maxRepeatedParagraphText?: number | false
  /** Default: 0.3. */
  maxRepeatedLines?: number | false
  /** The share of the characters in them. Default: 0.2. */
  maxRepeatedLineText?: number | false
  /** The share of the characters in the commonest run of 2 words. Default: 0.2. */
  maxTop2Gram?: number | false
  /** Default: 0.18. */
  maxTop3Gram?: number | false
  /** Default: 0.16. */
  maxTop4Gram?: number | false
  /** The share of the characters in runs of 5 words that came before. Default: 0.15. */
  maxRepeated5Grams?: number | false
  /** Default: 0.14. */
  maxRepeated6Grams?: number | false
  /** Default: 0.13. */
  maxRepeated7Grams?: number | false
  /** Default: 0.12. */
  maxRepeated8Grams?: number | false
  /** Default: 0.11. */
  maxRepeated9Grams?: number | false
  /** Default: 0.1. */
  maxRepeated10Grams?: number | false
}

export type RuleName = keyof GopherLimits

export interface GopherRule extends Pick<Advice, 'cause'> {
  limit: number
  /** Completes "3 documents with …". */
  what: string
  /** Its figure is no share. */
  isCount?: true
  measure: (document: MeasuredDocument, stopWords: ReadonlySet<string>) => Measured
  /** What it measures in place of that where the text is not English; `false` if it says nothing there. */
  inOtherLanguages?: GopherRule['measure'] | false
}

export const STOP_WORDS = ['the', 'be', 'to', 'of', 'and', 'that', 'have', 'with']

const NO_PROSE = 'This is a table, a list of prices or keywords, code or a menu, more than it is prose.'
const TEASERS = 'This is a page of tags, teasers or search results.'
const BOILERPLATE = 'Menus, footers or comments were extracted with the text, or the page was generated.'
const STUFFED = 'A phrase is repeated for search engines, a template was filled in many times, or a model looped.'

const wordCount = (what: string, limit: number, cause: string): GopherRule => ({
  limit,
  what,
  cause,
  isCount: true,
  measure: ({ properWords }) => ({ value: properWords }),
})
const wordLength = (what: string, limit: number): GopherRule => ({
  limit,
  what,
  cause: 'Spaces were lost or added in extraction, or this is not prose.',
  isCount: true,
  inOtherLanguages: false,
  measure: ({ meanWordLength }) => ({ value: meanWordLength }),
})
const share = (what: string, limit: number, cause: string, measure: GopherRule['measure']): GopherRule => ({
  limit,
  what,
  cause,
  measure,
})
const top = (n: number, limit: number): GopherRule =>
  share(`too much text in one run of ${n} words`, limit, STUFFED, (text) => text.runs('commonest', n))
const repeated = (n: number, limit: number): GopherRule =>
  share(`too much text in repeated runs of ${n} words`, limit, STUFFED, (text) => text.runs('repeated', n))

/** In the order in which they are applied. */
export const RULES: Record<RuleName, GopherRule> = {
  minWords: wordCount('too few words', 50, 'This is a stub, a caption or an error page, or one line of a document.'),
  maxWords: wordCount('too many words', 100_000, 'This is a whole book or a dump, or several documents were joined.'),
  minWordLength: wordLength('very short words', 3),
  maxWordLength: wordLength('very long words', 10),
  maxHashes: share('too many # signs', 0.1, TEASERS, (text) => text.perWord('#')),
  maxEllipses: share('too many ellipses', 0.1, TEASERS, (text) => text.perWord('...', '…')),
  maxBulletLines: share('too many lines that start with a bullet', 0.9, NO_PROSE, (text) =>
    text.shareOfLines((line) => /^[•-]/.test(line)),
  ),
  maxEllipsisLines: share('too many lines that end in an ellipsis', 0.3, TEASERS, (text) =>
    text.shareOfLines((line) => line.endsWith('...') || line.endsWith('…')),
  ),
  minAlphabeticWords: {
    ...share('too many numbers and marks among the words', 0.8, NO_PROSE, ({ lettered, words }) => ({
      value: lettered / words.ids.length,
    })),
    // Chinese and Russian prose has more commas for each word, and Amharic a mark after every one.
    inOtherLanguages: ({ lettered, properWords }) => ({ value: lettered / properWords }),
  },
  minStopWords: {
    limit: 2,
    what: 'too few stop words',
    cause: `${NO_PROSE} Or it is in another language than the stop words.`,
    isCount: true,
    inOtherLanguages: false,
    measure: ({ words }, stopWords) => ({ value: words.spellings.filter((word) => stopWords.has(word)).length }),
  },
  maxRepeatedParagraphs: share('too many repeated paragraphs', 0.3, BOILERPLATE, (text) =>
    text.repeatedParts('paragraphs'),
  ),
  maxRepeatedParagraphText: share('too much text in repeated paragraphs', 0.2, BOILERPLATE, (text) =>
    text.repeatedText('paragraphs'),
  ),
  maxRepeatedLines: share('too many repeated lines', 0.3, BOILERPLATE, (text) => text.repeatedParts('lines')),
  maxRepeatedLineText: share('too much text in repeated lines', 0.2, BOILERPLATE, (text) => text.repeatedText('lines')),
  maxTop2Gram: top(2, 0.2),
  maxTop3Gram: top(3, 0.18),
  maxTop4Gram: top(4, 0.16),
  maxRepeated5Grams: repeated(5, 0.15),
  maxRepeated6Grams: repeated(6, 0.14),
  maxRepeated7Grams: repeated(7, 0.13),
  maxRepeated8Grams: repeated(8, 0.12),
  maxRepeated9Grams: repeated(9, 0.11),
  maxRepeated10Grams: repeated(10, 0.1),
}

export const RULE_NAMES = Object.keys(RULES) as RuleName[]
