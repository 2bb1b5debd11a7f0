import { LONGEST_HEADER, speakerOf } from '../../batches/ends.js'
import type { Span } from '../../batches/padding.js'
import { Pieces } from '../../tokenizers/pieces.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { isOfShard } from './token-rows.js'
import type { SideRow } from './token-side.js'

const ENDS_LOOKED_AT = 50
/** A shorter row among windows is the end of their stream, and no document. */
const LEAST_AMONG_WINDOWS = 8

/** The rows of the smaller side, one after another. */
export class TokenStream {
  readonly ids: Int32Array
  /** Where each row is in `ids`. */
  readonly spans: Span[] = []
  /** Where whole documents are. Of windows, only those between two known ends. */
  documents: Span[]
  readonly isCut: boolean
  private readonly edges: number[] = []

  /** It takes the ids out of the rows. They are windows if they have a `width`. */
  constructor(
    readonly rows: SideRow[],
    width: number | undefined,
  ) {
    this.isCut = width !== undefined
    this.ids = new Int32Array(rows.reduce((sum, { ids }) => sum + ids.length, 0))
    const { edges } = this
    let at = 0
    for (const row of rows) {
      const { ids, starts, location } = row
      const isShort = ids.length < (width ?? Infinity) / 2
      if (isOfShard(row) ? location.position === 0 : isShort && (!this.isCut || ids.length >= LEAST_AMONG_WINDOWS))
        edges.push(at)
      for (const start of starts) edges.push(at + start)
      this.ids.set(ids, at)
      this.spans.push([at, (at += ids.length)])
      if (isShort) edges.push(at)
      row.ids = []
    }
    this.documents = between(edges)
  }

  /** Finds the documents of rows that state none by their EOS, unless that ends the turns of chats. */
  async divideAt(eosId: number, tokenizer: LoadedTokenizer | undefined): Promise<void> {
    const { ids } = this
    if (this.rows.some(({ starts, hasPrompt }) => starts.length > 0 || hasPrompt)) return
    const starts: number[] = []
    for (let at = 0; (at = ids.indexOf(eosId, at) + 1) > 0;) starts.push(at)
    const sequels = starts.slice(0, ENDS_LOOKED_AT).map((at) => Array.from(ids.subarray(at, at + LONGEST_HEADER)))
    if (!(await areTurns(sequels, tokenizer))) this.documents = between(starts.concat(this.edges).sort((a, b) => a - b))
  }

  /** The row that a position is in, and the position in that row. */
  rowAt(position: number): { row: SideRow; at: number } {
    let [low, high] = [0, this.rows.length - 1]
    while (low < high) {
      const middle = (low + high) >>> 1
      if (this.spans[middle]![1] <= position) low = middle + 1
      else high = middle
    }
    return { row: this.rows[low]!, at: position - this.spans[low]![0] }
  }

  /** False for tokens that mostly repeat, like a line of dashes, which two rows can share by chance. */
  isVaried(from: number, to: number): boolean {
    const enough = Math.min(8, (to - from) / 2)
    const seen = new Set<number>()
    for (let i = from; i < to && seen.size < enough; i++) seen.add(this.ids[i]!)
    return seen.size >= enough
  }
}

function between(edges: number[]): Span[] {
  return edges.slice(1).flatMap((to, i): Span[] => (to > edges[i]! ? [[edges[i]!, to]] : []))
}

/** Whether the tokens that follow some EOS open turns: they are mostly the same, or they spell a role. */
async function areTurns(sequels: number[][], tokenizer: LoadedTokenizer | undefined): Promise<boolean> {
  const alike = sequels.filter(([id]) => id === sequels[0]![0] && id !== tokenizer?.special.bos)
  if (alike.length > Math.max(1, sequels.length / 2)) return true
  if (!tokenizer) return false
  const pieces = new Pieces(tokenizer)
  await pieces.learn(sequels.flat())
  return sequels.some((ids) => speakerOf(pieces.text(ids)))
}
