import { allAddedTokens } from '../tokenizers/added-tokens.js'
import { specialIdsOf } from '../tokenizers/pieces.js'
import { partsOf, type LoadedTokenizer } from '../tokenizers/tokenizer.js'

/** A special token, or what looks like one. The tokenizer may lack it, which is for the checks to say. */
export function markerPattern(tokenizer: LoadedTokenizer): string {
  const { files } = partsOf(tokenizer)
  const added = files ? allAddedTokens(files).map(({ content }) => content) : []
  const usual = String.raw`<[^<>\s]{1,60}>|\[/?[A-Z_]{2,40}\]`
  const isUsual = new RegExp(`^(?:${usual})$`)
  const others = [
    ...Array.from(specialIdsOf(tokenizer), (id) => tokenizer.idToToken(id) ?? ''),
    ...added.filter((text) => /^[<[].*[>\]]$/.test(text)),
  ]
    .filter((text) => text.trim() !== '' && !isUsual.test(text))
    .sort((a, b) => b.length - a.length)
  return [...others.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')), usual].join('|')
}
