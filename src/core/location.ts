// Registered, because Vitest may load this package twice: once through Vite and once through Node.
export const IN_BASELINE = Symbol.for('vitest-llm-data.in-baseline')

/** Where something was found. Lines count from 1, as in an editor; everything else from 0, as in Python. */
export interface Location {
  file?: string
  line?: number
  /** For a batch that was made of a file whose rows are numbered: the file's row, as `row` is then the batch's. */
  fileRow?: number
  /** Which of several loaders. */
  loader?: number
  batch?: number
  row?: number
  /** Index of a token in its row. */
  position?: number
  /** Index of a code point in its document. */
  character?: number
  /** @internal A baseline lists this row, so others go before it as cases. As a symbol it is copied with the place, and is in no JSON. */
  [IN_BASELINE]?: true
}

/** Where a fault is. A `note` names what no location can, such as a token or one of several loaders. */
export type Place = Location & { note?: string }

/**
 * Places in one file, as runs: how many, and by how much each number of a location steps from one to the next. So the lines
 * 1 to 1,000,000 are two runs, and scattered lines take about a byte each once the stretch is full and packed.
 */
export interface Stretch {
  file?: string
  note?: string
  runs: number[] | string
}

/** `data/a.jsonl:17, character 3`, or `batch 2, row 0, position 5`. */
export function formatLocation(location: Location): string {
  const { file, line, fileRow } = location
  const parts = file === undefined ? [] : [line === undefined ? file : `${file}:${line}`]
  if (fileRow !== undefined) parts.push(`row ${fileRow}`)
  const keys = (['loader', 'batch', 'row', 'position', 'character'] as const).filter(
    (key) => location[key] !== undefined,
  )
  const isInBatch = fileRow !== undefined && location.batch !== undefined
  for (const key of keys) parts.push(`${isInBatch && key === keys[0] ? 'in ' : ''}${key} ${location[key]}`)
  return parts.join(', ')
}

/** Which row of its source a place is in: its number, or else its line. Undefined in a batch that was made of none. */
export function indexInSource({ line, fileRow, batch, row }: Location): number | undefined {
  return fileRow ?? (batch === undefined ? row : undefined) ?? line
}

/** An array's items are numbered as batches until they turn out to be rows. */
export function asRowLocation(location: Location): Location {
  return location.batch === undefined || location.file !== undefined ? location : { row: location.batch }
}
