// Makes changes to a batch, and says which outputs moved by more than noise.
import { locate } from '../../batches/batch.js'
import type { Calls, Held, Matrix } from '../../benchmarks/pytorch/protocol.js'
import { sendBatch } from '../../benchmarks/pytorch/send-batch.js'
import { InputError } from '../../core/errors.js'
import { formatLocation } from '../../core/location.js'
import { percent } from '../../core/numbers.js'
import type { PythonCalls } from '../../io/python/calls.js'
import { control, type Change } from './changes.js'
import type { Layout } from './layout.js'

export interface Moved {
  row: number
  positions: number[]
  note: string
}

/** What rounding alone may move, as a share of a position's greatest output. For 16-bit floats it is two steps. */
const ROUNDING: Record<string, number> = { bfloat16: 2 ** -6, float16: 2 ** -9, tf32: 2 ** -9 }
const FINE_ROUNDING = 1e-4
/** For a first token, in a model that other changes have not moved at all. A weak leak would hide under the allowance above. */
const EXACT_ROUNDING = 1e-5
/** Two runs show only a sample of the noise. */
const TIMES_NOISE = 4

export function valueAt({ data, dims }: Matrix, row: number, position: number): number | undefined {
  return position < dims[1]! ? data[row * dims[1]! + position] : undefined
}

export function roundingOf({ precision }: Held): number {
  return ROUNDING[precision] ?? FINE_ROUNDING
}

/** A batch that Python holds, with its outputs. */
export class Influence {
  /** As a share of a position's greatest output. */
  noise = 0
  /** Whether changes were made, and none has moved a watched output by a single bit. */
  private isExact: boolean | undefined

  private constructor(
    private readonly calls: PythonCalls<Calls>,
    private readonly layout: Layout,
    readonly held: Held,
    readonly when: string,
  ) {}

  /** Runs the batch twice, to measure the noise. */
  static async of(
    calls: PythonCalls<Calls>,
    layout: Layout,
    { evaluates = false, usesCache = false } = {},
  ): Promise<Influence> {
    const { batch, output, outputRows } = layout
    const when = `on ${formatLocation(batch.location)}`
    const shape = [output.ids.rows.length, output.ids.shape.at(-1)!]
    const held = await calls.ask('hold', { batch: sendBatch(batch), shape, evaluates, uses_cache: usesCache }, when)
    outputRows.forEach((real, row) => {
      const position = real.find((i) => !Number.isFinite(valueAt(held.sizes, row, i) ?? 0))
      if (position === undefined) return
      throw new InputError("The model's output for a real token is NaN or infinite.", {
        location: locate(batch, row, position),
        fix: 'Where a padded position may attend to nothing, mask with a finite minimum and not with -inf. Otherwise look for an overflow.',
      })
    })
    const influence = new Influence(calls, layout, held, when)
    influence.noise = influence.most(await calls.ask('compare', { fields: {} }, when), outputRows)
    return influence
  }

  get limit(): number {
    return Math.max(TIMES_NOISE * this.noise, roundingOf(this.held))
  }

  /** Outputs that stay still prove something only if a change could have been seen. */
  async refuseIfBlind(): Promise<void> {
    const { request, watched, later } = control(this.layout)
    const moved = await this.calls.ask('compare', request, this.when)
    const { location } = this.layout.batch
    const isNoisy = this.limit > roundingOf(this.held)
    if (isNoisy && this.most(moved, later) <= this.limit)
      throw new InputError(`Two runs of this batch differ by ${percent(this.noise)}, which would hide a leak.`, {
        location,
        fix: "Draw random numbers from torch's, NumPy's or Python's global generator, and keep no state between batches.",
      })
    if (this.most(moved, watched) <= this.limit)
      throw new InputError("Other tokens in this batch leave the model's output as it is, so nothing can be judged.", {
        location,
        fix: `Let the model read ${this.layout.batch.ids.name} of the batch that it is given.`,
      })
  }

  /** The rows in which any of the changes moves a watched output. */
  async movedBy(changes: Change[], limit = this.limit): Promise<Moved[]> {
    const found = new Map<number, Moved>()
    const isExact = this.isExact && this.noise === 0
    for (const change of changes) {
      const moved = await this.calls.ask('compare', change.request, this.when)
      if (!change.firsts) this.isExact = this.isExact !== false && this.most(moved, change.watched) === 0
      change.watched.forEach((watched, row) => {
        const firsts = new Set(isExact ? change.firsts?.[row] : [])
        const positions = watched.filter((i) => this.share(moved, row, i) > (firsts.has(i) ? EXACT_ROUNDING : limit))
        const [first] = positions
        if (first === undefined) return
        const by = Number(valueAt(moved, row, first)!.toPrecision(2))
        const note = `${change.what(row, first)} moves the output here by ${by}`
        const earlier = found.get(row) ?? { row, positions: [], note }
        found.set(row, { ...earlier, positions: [...new Set([...earlier.positions, ...positions])] })
      })
    }
    return [...found.values()].sort((a, b) => a.row - b.row)
  }

  private share(moved: Matrix, row: number, position: number): number {
    const by = valueAt(moved, row, position) ?? 0
    return by === 0 ? 0 : Number.isNaN(by) ? Infinity : by / valueAt(this.held.sizes, row, position)!
  }

  private most(moved: Matrix, watched: number[][]): number {
    return watched.reduce((all, real, row) => real.reduce((a, i) => Math.max(a, this.share(moved, row, i)), all), 0)
  }
}
