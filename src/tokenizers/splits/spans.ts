import type { Piece } from '../../core/views.js'
import { BROKEN, PieceTable } from '../piece-table.js'
import { definitionOf, type LoadedTokenizer } from '../tokenizer.js'
import { align, UNKNOWN } from './align.js'

/** Where the tokens of a text lie in it, in UTF-16 indexes. A token that holds part of a character spans all of it. */
export interface Spans {
  text: string
  /** Neither ever falls. A token that stands for nothing in the text, such as an unknown one, starts where it ends. */
  starts: number[]
  ends: number[]
  /** How many of the tokens are not whole characters. */
  partial: number
  /** 1 at each index that no token spells. Undefined if the tokens spell the very text. */
  lost: Uint8Array | undefined
}

interface Shape {
  bytes: Buffer
  /** The UTF-16 length of the characters that start in it. */
  length: number
  /** Its first byte belongs to a character that began before it. */
  continues: boolean
  isPartial: boolean
  isUnknown: boolean
}

const UNKNOWN_BYTES = Buffer.from(UNKNOWN)
const finders = new WeakMap<LoadedTokenizer, SpanFinder>()

/** It needs no offsets, only what each id decodes to, which is asked once for a tokenizer. */
export function spanFinderOf(tokenizer: LoadedTokenizer): SpanFinder {
  if (!finders.has(tokenizer)) finders.set(tokenizer, new SpanFinder(tokenizer))
  return finders.get(tokenizer)!
}

class SpanFinder {
  private readonly table: PieceTable
  /** One for each piece of the table. */
  private readonly shapes: Shape[] = []

  constructor(private readonly tokenizer: LoadedTokenizer) {
    this.table = new PieceTable(tokenizer, undefined, definitionOf(tokenizer) ? undefined : BROKEN)
  }

  /** `isExact`: the ids are known to decode to the text. */
  async spansOf(text: string, ids: ArrayLike<number>, isExact: boolean): Promise<Spans> {
    const { table, shapes } = this
    const indexes = await table.indexesOf(ids)
    while (shapes.length < table.pieces.length) shapes.push(this.shapeOf(table.pieces[shapes.length]!))
    const direct = layOut(text, indexes, shapes)
    if (direct.ends.at(-1) === text.length && (isExact || spell(indexes, shapes) === text)) return direct

    const marked = Array.from(indexes, (index) => {
      const shape = shapes[index]!
      return shape.isUnknown ? { ...shape, bytes: UNKNOWN_BYTES, length: 1 } : shape
    })
    const inOrder = indexes.map((_, i) => i)
    return align(text, layOut(spell(inOrder, marked), inOrder, marked))
  }

  private shapeOf({ id, text, bytes: told }: Piece): Shape {
    const bytes = told ? Buffer.from(told) : Buffer.from(text ?? '')
    const isPartial = told !== undefined || this.table.isBroken(id)
    return {
      bytes,
      length: bytes.reduce((sum, byte) => sum + (byte >= 0xf0 ? 2 : byte >> 6 === 2 ? 0 : 1), 0),
      continues: bytes.length > 0 && bytes[0]! >> 6 === 2,
      isPartial,
      // An object need not say which token that is.
      isUnknown: id === this.tokenizer.special.unk || /^ ?[<[]unk[>\]]$/i.test(text ?? ''),
    }
  }
}

function spell(indexes: Uint32Array, shapes: Shape[]): string {
  return Buffer.concat(Array.from(indexes, (index) => shapes[index]!.bytes)).toString()
}

/** The spans in a text that the tokens spell. */
function layOut(text: string, indexes: Uint32Array, shapes: Shape[]): Spans {
  const [starts, ends] = [Array<number>(indexes.length), Array<number>(indexes.length)]
  let [at, partial] = [0, 0]
  for (let i = 0; i < indexes.length; i++) {
    const { length, continues, isPartial } = shapes[indexes[i]!]!
    starts[i] = continues && at > 0 ? at - (text.codePointAt(at - 2)! > 0xffff ? 2 : 1) : at
    ends[i] = at += length
    if (!isPartial) continue
    partial++
    // Where their bytes are not told, the last token of a character has all of its text.
    for (let before = i - 1; length > 0 && before >= 0 && ends[before] === starts[before]; before--) {
      if (!shapes[indexes[before]!]!.isPartial) break
      ends[before] = at
    }
  }
  return { text, starts, ends, partial, lost: undefined }
}
