// Gopher's limits are applied to words as spaCy splits them, where a mark of punctuation is a word too.

const LETTER = String.raw`[\p{L}\p{N}\p{M}]`
// Every repeat of more than one character has a bound, so the time is linear.
const ADDRESS = String.raw`(?:https?://|www\.)[^\s<>"]{0,2000}[\w/]`
const ABBREVIATION = String.raw`(?:(?:[A-Z]\.){1,6}|[ap]\.m\.|e\.g\.|i\.e\.|(?:Mrs?|Ms|Dr|St|Jr|Inc|Ltd|Co|Corp|Prof|vs)\.)(?![\w.])`
const JOINER = String.raw`[_&@+*'’=|]|\.(?!\p{Lu})|(?<=\p{Lu})\.|(?<=\d)[,:/]|(?<!\d)[-:/,](?=\d)`
const WORD = String.raw`@?${LETTER}+(?:(?:${JOINER})${LETTER}+){0,50}`
const PIECE = new RegExp(String.raw`${ADDRESS}|${ABBREVIATION}|${WORD}|\.{2,}|-{2,}|[:;]-?[()](?!\S)|\S`, 'gu')

/** `don't` is `do` and `n't`, and `10km` is `10` and `km`. */
const ENDING = /(?:n['’]t|['’](?:s|m|d|re|ve|ll)|(?<=^can)not|(?<=\d)(?:[ap]m|[kcm]?m|[km]?g|[kmg]b|mph|in|ft|lb|oz))$/i
const MAY_HAVE_ENDING = /['’\d]|^cannot/

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u
/** The segmenter is slow on long texts. */
const STRETCH = /.{1,200}/gsu
const segmenter = new Intl.Segmenter('und', { granularity: 'word' })

/** A text's words. Each different one is stored once. */
export interface WordList {
  /** In the text's order, as indexes into `spellings`. */
  ids: number[]
  spellings: string[]
  /** How often each spelling comes. */
  counts: number[]
}

export function splitWords(text: string): WordList {
  const list: WordList = { ids: [], spellings: [], counts: [] }
  const known = new Map<string, number>()
  function add(word: string): void {
    let id = known.get(word)
    if (id === undefined) known.set(word, (id = list.spellings.push(word) - 1))
    list.counts[id] = (list.counts[id] ?? 0) + 1
    list.ids.push(id)
  }

  const hasUnspaced = UNSPACED.test(text)
  for (const [piece] of text.matchAll(PIECE)) {
    if (hasUnspaced && UNSPACED.test(piece)) {
      for (const [stretch] of piece.matchAll(STRETCH))
        for (const { segment } of segmenter.segment(stretch)) add(segment)
      continue
    }
    const cut = MAY_HAVE_ENDING.test(piece) ? piece.search(ENDING) : -1
    if (cut > 0) add(piece.slice(0, cut))
    add(cut > 0 ? piece.slice(cut) : piece)
  }
  return list
}
