// Characters that an encoding step replaced, with question marks or with their escapes.
import { countOccurrences } from '../../core/text.js'
import { isInCode } from './quoted.js'

/** Words of two or more question marks. Those after a letter are only excitement. */
const LOST_WORDS = /(?<![\p{L}?!])\?{2,}/gu
/** Three such words in a row, or a letter lost inside a word. */
const LOST_PHRASE = /(?<!\S)\?+(?:[ ,.]{1,2}\?+){2,}/g
const LOST_LETTER = /(?<!\S)\p{L}*\?\p{Ll}+(?:\?\p{Ll}*)*[.,]?(?!\S)/gu
/** A text that still has such a letter did not pass through ASCII or Latin-1. */
const BEYOND_LATIN = /[\u0370-\u1fff\u3040-\ud7af]/

/** Where a text has lost its letters to `?`. */
export function findQuestionMarks(text: string): number | undefined {
  const marks = countOccurrences(text, '?')
  const hasWords = marks >= 6 && text.includes('??')
  if (marks < 4 || (!hasWords && marks * 200 < text.length) || BEYOND_LATIN.test(text)) return undefined
  if (hasWords) {
    const words = [...text.matchAll(LOST_WORDS)]
    const lost = words.reduce((all, [word]) => all + word.length, 0)
    if (lost >= (words.length > 1 ? 5 : 10) && marks >= 0.4 * text.replace(/\s/g, '').length) return words[0]!.index
    // Blanks in a form and wildcards in a dump are all of one length.
    const phrase = [...text.matchAll(LOST_PHRASE)].find(
      ([found]) => countOccurrences(found, '?') >= 8 && new Set(found.match(/\?+/g)).size > 1,
    )
    if (phrase && !isInCode(text, phrase.index)) return phrase.index
  }
  if (!/\?[a-z]/.test(text)) return undefined
  const damaged = [...text.matchAll(LOST_LETTER)]
  const isCommon = damaged.length >= 4 && damaged.length >= 0.05 * countOccurrences(text, ' ')
  return isCommon && !isInCode(text, damaged[0]!.index) ? damaged[0]!.index : undefined
}

/** Of characters beyond ASCII: as JSON writes them, as Python prints bytes, and as HTML numbers them. */
const ESCAPE = /\\u(?!00[0-7])[\da-fA-F]{4}|\\x[c-f][\da-f](?:\\x[89ab][\da-f]){1,3}|&#(?:\d{4,6}|x[\da-fA-F]{3,5});/g
/** A line break as two characters, between sentences. */
const ESCAPED_BREAK = /(?<=[\p{L}\d][.:!?] ?)(?:\\n){1,3}(?=[\p{Lu}\d*#-])/gu
const IS_ABOUT_ESCAPES = /escap|unicode|utf-?\d|entit(y|ies)|[de]n?cod(e|ing)|regex|newline/i
const IS_CODE =
  /^\s*(\{|\[\s*["{[]|<[a-z?!])|(=|\w\(|":) ?["'][^"'\n]{0,200}(\\[uxn]|&#)|\[\^?(\w-\w)*\\u[\da-fA-F]{4}-\\u|(^|\n)(import|def|package|func|#include) \S/

/** Where a text has escapes in place of its characters, as after a second `json.dumps`. */
export function findEscapes(text: string): number | undefined {
  const hasBackslash = text.includes('\\')
  if (!hasBackslash && !text.includes('&#')) return undefined
  // Whatever escaped these would have escaped every other character of their kind.
  const characters = /[^\0-\x7f]/.test(text) ? [] : [...text.matchAll(ESCAPE)]
  // A page's quotes and dashes are often numbered, and it is still legible.
  const isLost = characters.length >= 3 && (characters[0]![0][0] !== '&' || characters.length * 25 >= text.length)
  const breaks = isLost || !hasBackslash || text.includes('\n') ? [] : [...text.matchAll(ESCAPED_BREAK)]
  const first = isLost ? characters[0] : breaks.length >= 2 ? breaks[0] : undefined
  const isMeant = !first || IS_ABOUT_ESCAPES.test(text) || IS_CODE.test(text) || isInCode(text, first.index)
  return isMeant ? undefined : first.index
}
