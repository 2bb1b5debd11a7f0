import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { figure, plural } from '../../core/numbers.js'
import { valuesAt, type LocalFile, type OpenFile } from '../arrays/cursor.js'
import { Mismatch } from '../arrays/errors.js'
import { decodeValues, widthOf, type StoredDtype } from '../arrays/values.js'
import type { Row } from '../columns.js'
import { readFile } from '../file.js'
import { describeFile } from '../paths.js'
import { askForDtype, type FlatIds } from './flat.js'
import type { Shard } from './shard.js'

/** Bare ids: nanoGPT, OLMo, and dolma with its list of documents. */
export function openRaw(shard: Shard, file: OpenFile, context: RunContext): FlatIds {
  const { dtype, index } = shard
  if (!dtype) {
    const more = file.name.endsWith('.bin') && !shard.format ? ' If it is from Megatron, its .idx is missing.' : ''
    throw askForDtype(file.name, 'This file has no header', more)
  }
  const flat = bareIds(file, dtype)
  refuseHalfWidth(file, dtype)
  if (!index?.name.endsWith('.csv.gz')) return flat
  return { ...flat, parts: 'documents', index: { name: index.name, ends: dolmaEnds(index, context) } }
}

export function bareIds(file: OpenFile, dtype: StoredDtype): FlatIds {
  const tokens = file.size / widthOf(dtype)
  if (Number.isInteger(tokens)) return { dtype, tokens, next: valuesAt(file, 0, dtype) }
  const problem = `Its ${plural(file.size, 'byte')} are no whole number of ${dtype} ids: it is cut off, or has another dtype.`
  throw new Mismatch(problem, { file: file.name }, 'Check dtype, or copy the file again.')
}

/** Ids that are read at half their width are all in range, so no other check would notice. */
export function refuseHalfWidth(file: OpenFile, dtype: StoredDtype): void {
  const width = widthOf(dtype)
  const pairs = Math.min(4096, file.size / (2 * width))
  if (width === 1 || width === 8 || pairs < 32 || file.size % (2 * width) !== 0) return
  const values = decodeValues(file.read(0, pairs * 2 * width), dtype)
  let large = 0
  for (let i = 0; i < values.length; i += 2) {
    if (values[i + 1]! >= (width === 2 ? 16 : 1)) return
    if (values[i]! >= 16) large++
  }
  if (large * 2 < pairs) return
  const problem = `Read as ${dtype}, every second id is 0 or close to it, so the ids are wider than that.`
  throw new Mismatch(problem, { file: file.name }, `Give dtype: '${width === 2 ? 'uint32' : 'int64'}'.`)
}

async function* dolmaEnds(index: LocalFile, context: RunContext): AsyncIterable<number[]> {
  const options = { format: 'csv' as const, delimiter: ',', columns: ['start', 'end', 'id', 'source', 'place'] }
  let last = 0
  for await (const chunk of readFile(await describeFile(index.path, index.name), options, context, () => {})) {
    yield chunk.map(({ value, location }) => {
      const { start, end } = value as Row
      if (![start, end].every((cell) => /^\d+$/.test(String(cell)))) {
        const fix = 'dolma writes start, end, id, source and place, with no heading.'
        throw new InputError('This row does not start with two whole numbers.', { location, fix })
      }
      if (Number(start) !== last)
        throw new Mismatch(
          `This document starts at token ${figure(Number(start))}, but the one before ends at ${figure(last)}.`,
          location,
        )
      return (last = Number(end))
    })
  }
}
