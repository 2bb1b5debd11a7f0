import { groupColumns, letTimersRun, type RunContext } from '../../core/context.js'
import type { Chunks, Entry } from '../../core/entry.js'
import { firstStep, type Row } from '../columns.js'
import { locateDamage } from '../damage.js'

const CHUNK = 256
const CHUNK_BYTES = 1024 * 1024

/** Which columns to read: those that are needed, or all if one is missing, so that the error can list them. */
export function neededColumns(names: string[], context: RunContext): (name: string) => boolean {
  if (!context.columns) return () => true
  const header = Object.fromEntries(names.map((name) => [name, null]))
  const found = new Set([...context.columns, ...groupColumns(context)].map((name) => firstStep(header, name)?.[0]))
  return (name) => found.has(undefined) || found.has(name)
}

/** A row group or a record batch. */
export interface RowRun {
  count: number
  /** Its size, about. The larger the rows, the fewer go into a chunk. */
  bytes: number
  /** Called for each index in turn. */
  read(index: number): Row
}

/** The rows of a table, numbered from `row` on. A fault is placed at the row that it stopped, after the rows before it. */
export async function* tableRows(
  runs: Iterable<RowRun> | AsyncIterable<RowRun>,
  format: string,
  file: string,
  { signal }: RunContext,
  row = 0,
): Chunks<Row> {
  let chunk: Entry<Row>[] = []
  let started = false
  try {
    for await (const run of runs) {
      started = true
      const most = Math.min(CHUNK, (CHUNK_BYTES * run.count) / Math.max(run.bytes, 1))
      for (let index = 0; index < run.count; index++) {
        chunk.push({ value: run.read(index), location: { file, row: row++ } })
        if (chunk.length < most && index < run.count - 1) continue
        yield chunk
        chunk = []
        await letTimersRun(signal)
      }
    }
  } catch (error) {
    signal?.throwIfAborted()
    if (chunk.length > 0) yield chunk
    throw locateDamage(error, format, started ? { file, row } : { file })
  }
}
