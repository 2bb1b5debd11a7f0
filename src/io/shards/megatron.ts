import { InputError } from '../../core/errors.js'
import { figure } from '../../core/numbers.js'
import { valuesAt, type OpenFile } from '../arrays/cursor.js'
import { headOf } from '../arrays/detect.js'
import { expectAtLeast, expectSize, Mismatch } from '../arrays/errors.js'
import { widthOf, type StoredDtype, type Values } from '../arrays/values.js'
import { ensure } from '../damage.js'
import { agreedDtype, blocksAt, type FlatIds } from './flat.js'
import type { Shard } from './shard.js'

const HEADER = 34
const CODES = [undefined, 'uint8', 'int8', 'int16', 'int32', 'int64', 'float64', 'float32', 'uint16'] as const

export function openMegatron(shard: Shard, data: OpenFile, index: OpenFile): FlatIds {
  const head = headOf(index)
  const location = { file: index.name }
  if (head.toString('latin1', 0, 8) === 'TNTIDX\0\0') {
    throw new InputError('This is the older index of the lazy and cached datasets, which is not read.', {
      location,
      fix: "Write the data with --dataset-impl mmap, or read the .bin alone: { format: 'raw', dtype: 'int32' }.",
      options: ['format', 'dtype'],
    })
  }
  expectAtLeast(index.name, index.size, HEADER, 'its header')
  if (head.toString('latin1', 0, 9) !== 'MMIDIDX\0\0' || head.readBigUInt64LE(9) !== 1n) {
    throw new InputError('This does not start as a Megatron index of version 1 does.', {
      location,
      fix: "Write it again. If it is something else, read the .bin alone: { format: 'raw', dtype: 'uint16' }.",
      options: ['format', 'dtype'],
    })
  }
  const [sequences, marks] = [Number(head.readBigUInt64LE(18)), Number(head.readBigUInt64LE(26))]
  const size = HEADER + 12 * sequences + 8 * marks
  // A multimodal set adds one byte for each sequence, and nothing announces that.
  if (index.size !== size + sequences) expectSize(index.name, index.size, size, 'its header')
  let dtype: StoredDtype | undefined = CODES[head[17]!]
  ensure(dtype, `The index has the unknown dtype code ${head[17]}.`)

  const [lastLength, lastStart] =
    sequences === 0
      ? [0, 0]
      : [
          index.read(HEADER + 4 * (sequences - 1), 4).readInt32LE(),
          Number(index.read(HEADER + 12 * sequences - 8, 8).readBigInt64LE()),
        ]
  // gpt-neox swaps the two codes for floats.
  const swapped = dtype === 'float32' ? 'float64' : dtype === 'float64' ? 'float32' : dtype
  if (lastStart + lastLength * widthOf(swapped) === data.size) dtype = swapped
  const width = widthOf(agreedDtype(shard, dtype))
  if (lastStart < 0 || lastLength < 0)
    throw new Mismatch('The last sequence has a negative start or length, as when 32 bits overflow.', location)
  const indexed = lastStart + lastLength * width
  refuseUncounted(data, index, (data.size - indexed) / width, marks - 1)
  expectSize(data.name, data.size, indexed, index.name)
  return {
    dtype,
    tokens: Math.floor(data.size / width),
    parts: 'documents',
    next: valuesAt(data, 0, dtype),
    index: { name: index.name, ends: documentEnds(index, sequences, marks, width) },
  }
}

/** Some versions of the preprocessing script append the end token to each document, and leave it out of its length. */
function refuseUncounted(data: OpenFile, index: OpenFile, surplus: number, documents: number): void {
  if (documents < 2 || surplus !== documents) return
  throw new Mismatch(
    `${index.name} is short by one token for each of its ${figure(documents)} documents.`,
    { file: data.name },
    'Tokenize again, with a script that counts the end token in the length of the last sequence. A new copy will not help.',
    'The script appended the end token (--append-eod) after it had taken the lengths. So each document is read one token further from its place.',
  )
}

/** Walks the three columns together, and holds each to the others. */
function* documentEnds(index: OpenFile, sequences: number, marks: number, width: number): Iterable<number[]> {
  const nextLength = oneByOne(blocksAt(index, HEADER, sequences, 'int32'))
  const nextStart = oneByOne(blocksAt(index, HEADER + 4 * sequences, sequences, 'int64'))
  const mismatch = (problem: string, row: number): Mismatch =>
    new Mismatch(problem, { file: index.name, row: Math.max(row, 0) })
  // The first mark is the 0 that opens the first document.
  let [row, sequence, tokens] = [-1, 0, 0]
  for (const block of blocksAt(index, HEADER + 12 * sequences, marks, 'int64')) {
    const ends: number[] = []
    for (const mark of block) {
      if (mark < sequence || mark > (row < 0 ? 0 : sequences))
        throw mismatch(
          `The document index is out of order: ${figure(mark)} follows ${figure(sequence)}, of ${figure(sequences)} sequences.`,
          row,
        )
      for (; sequence < mark; sequence++) {
        const length = nextLength()
        const start = nextStart()
        if (length < 0) throw mismatch(`Sequence ${sequence} has a negative length.`, row)
        if (start !== tokens * width)
          throw mismatch(
            `Sequence ${sequence} points to byte ${figure(start)}, but the lengths before it come to ${figure(tokens * width)}.`,
            row,
          )
        tokens += length
      }
      if (row++ >= 0) ends.push(tokens)
    }
    yield ends
  }
  if (sequence < sequences)
    throw mismatch(`The documents hold only ${figure(sequence)} of ${figure(sequences)} sequences.`, row)
}

function oneByOne(blocks: Generator<Values, void>): () => number {
  let block: ArrayLike<number> = []
  let at = 0
  return () => {
    if (at === block.length) [block, at] = [blocks.next().value!, 0]
    return block[at++]!
  }
}
