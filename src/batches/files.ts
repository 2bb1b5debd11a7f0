import { letTimersRun, type RunContext } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { plural } from '../core/numbers.js'
import { idsArray, recogniseIds, type StoredArray } from '../io/arrays/array.js'
import { OpenFiles } from '../io/arrays/cursor.js'
import { arrayFormatOf, readArrays, refusePickle, refuseStandIn } from '../io/arrays/detect.js'
import { product, type StoredTensor, type Values } from '../io/arrays/values.js'
import { locateDamage } from '../io/damage.js'
import { readFile } from '../io/file.js'
import type { BatchSettings } from './batch.js'

interface Options extends BatchSettings {
  batchSize?: number
}

/** Of one field of one batch. */
const MOST_VALUES = 2 ** 22

/** A reader of files that knows arrays as well as rows. */
export function batchFileReader(settings: Options): typeof readFile {
  return async function* (source, options, context, onRead) {
    const { name } = source
    const files = new OpenFiles()
    const refuse = (problem: string, fix: string): InputError =>
      new InputError(problem, { location: { file: name }, fix })
    try {
      const file = await files.open({ name, path: await source.fetch(context.signal) })
      const format = arrayFormatOf(file)
      const isNamedAsShard = /\.(npy|bin|ds|mds)$/i.test(name)
      if (format || isNamedAsShard) refuseStandIn(file)
      if (format) {
        try {
          const arrays = await readArrays(file, format)
          return yield* slices(arrays, name, settings, context, (share) => onRead(share * file.size))
        } catch (error) {
          context.signal?.throwIfAborted()
          throw locateDamage(error, format, { file: name })
        }
      }
      refusePickle(file, false)
      if (!options.format && isNamedAsShard)
        throw refuse('This file has no header that gives it rows.', 'Read token shards with shards(source).')
    } finally {
      await files.close()
    }
    if (settings.batchSize !== undefined)
      throw refuse('batchSize cuts arrays, and this file holds rows or whole batches.', 'Leave the option out.')
    yield* readFile(source, options, context, onRead)
  }
}

/** Ids of three axes are a list of batches, a matrix is cut into batches, and a vector is one unbatched row. */
async function* slices(
  all: StoredArray[],
  file: string,
  { fields, batchSize }: Options,
  context: RunContext,
  onRead: (share: number) => void,
): Chunks<unknown> {
  const ids = idsArray(all, fields?.ids, file, "batches(source, { fields: { ids: 'my_ids' } })")
  const arrays = all.filter(({ dtype }) => dtype)
  if (arrays.length < all.length)
    context.notes.add(`${file}: left out ${plural(all.length - arrays.length, 'array')} of other things than numbers.`)
  const [count = 0, ...inner] = ids.shape
  if (batchSize !== undefined && inner.length !== 1) {
    throw new InputError(`batchSize cuts a matrix, and the ids have the shape [${ids.shape.join(', ')}].`, {
      location: { file },
      fix: 'Leave the option out. To cut one long run of ids into rows, use shards(source).',
    })
  }
  const isList = inner.length > 1
  const step = isList ? 1 : inner.length === 0 ? count : (batchSize ?? Math.max(1, Math.floor(MOST_VALUES / inner[0]!)))
  if (!isList && batchSize === undefined && step < count)
    context.notes.add(`${file} was read in batches of ${plural(step, 'row')}. Set batchSize for others.`)
  const isCut = ({ shape }: StoredArray): boolean => inner.length > 0 && shape[0] === count
  if (arrays.some((array) => !isCut(array) && product(array.shape) > MOST_VALUES)) {
    throw new InputError('An array is too long to be part of one batch.', {
      location: { file },
      fix: 'To cut one long run of ids into rows, use shards(source).',
    })
  }

  const readers = await Promise.all(arrays.map((array) => array.open()))
  const whole: Values[] = []
  const idsName = fields?.ids ?? recogniseIds([ids.name]) ?? 'input_ids'
  for (let from = 0, batch = 0; from < count && product(inner) > 0; from += step, batch++) {
    const entries: [string, StoredTensor | number][] = []
    for (const [i, array] of arrays.entries()) {
      const { name, shape, dtype } = array
      const dims = isCut(array) ? [...(isList ? [] : [Math.min(step, count - from)]), ...shape.slice(1)] : shape
      const data = isCut(array) ? await readers[i]!(product(dims)) : (whole[i] ??= await readers[i]!(product(dims)))
      entries.push([name === ids.name ? idsName : name, dims.length > 0 ? { data, dims, type: dtype! } : data[0]!])
    }
    onRead(Math.min(1, (from + step) / count))
    yield [{ value: Object.fromEntries(entries), location: isList || step < count ? { file, batch } : { file } }]
    await letTimersRun(context.signal)
  }
}
