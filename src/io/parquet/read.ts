import { parquetMetadata, parquetSchema, type FileMetaData, type RowGroup, type SchemaTree } from 'hyparquet'
import type { RunContext } from '../../core/context.js'
import { ensure, Unreadable } from '../damage.js'
import type { Slice } from '../paths.js'
import { neededColumns, type RowRun } from '../tables/rows.js'
import type { StoredFile } from '../tables/stored.js'
import { recordMaker } from '../tables/values.js'
import { assemble, type OpenLeaf } from './assemble.js'
import { Leaf } from './leaf.js'

/**
 * The row groups of a Parquet file. hyparquet parses the metadata and decodes values. Its own row reader is not used:
 * it holds a whole row group, ignores checksums, and rounds decimals and times.
 */
export function* parquetRuns(
  file: StoredFile,
  context: RunContext,
  onRead: (bytes: number) => void,
  { from, to = Infinity }: Slice = { from: 0 },
): Iterable<RowRun> {
  const metadata = readFooter(file)
  const root = parquetSchema(metadata)
  ensure(root.count === metadata.schema.length, 'The schema has fields that belong nowhere.')
  const total = metadata.row_groups.reduce((sum, group) => sum + Number(group.num_rows), 0)
  // Some old writers leave the total at 0.
  ensure([total, 0].includes(Number(metadata.num_rows)), 'The row groups do not add up to the number of rows.')
  const isNeeded = neededColumns(
    root.children.map(({ element }) => element.name),
    context,
  )
  const columns = root.children.filter(({ element }) => isNeeded(element.name))
  const places = new Map(root.children.flatMap(leavesOf).map((leaf, i) => [leaf, i]))
  let done = 0
  const onRow = (): void => {
    if (done++ % 256 === 0) onRead((file.size * done) / total)
  }
  let end = 0
  for (const group of metadata.row_groups) {
    const start = end
    end += Number(group.num_rows)
    if (start >= to) return
    if (end <= from && from > 0) continue
    ensure(group.columns.length === places.size, 'A row group has other columns than the schema.')
    const open: OpenLeaf = (node, most) => {
      const { meta_data: column, file_path: elsewhere, crypto_metadata: encrypted } = group.columns[places.get(node)!]!
      if (encrypted || elsewhere) {
        throw new Unreadable(
          `A column of this Parquet file ${encrypted ? 'is encrypted' : 'lies in another file'}.`,
          'Write the data as a plain Parquet file.',
        )
      }
      ensure(column?.path_in_schema.join() === node.path.join(), 'A row group has other columns than the schema.')
      return new Leaf(file, column, node.element, most)
    }
    for (const run of readGroup(group, columns, open, onRow)) {
      // A row can be found only by decoding those before it in its group.
      for (let row = start; row < from; row++) run.read(row - start)
      const count = Math.min(end, to) - Math.max(start, from)
      yield { ...run, count, bytes: (run.bytes * count) / Math.max(run.count, 1) }
      if (end > to) return
    }
  }
}

/** How many rows each row group has. */
export function parquetGroups(file: StoredFile): number[] {
  return readFooter(file).row_groups.map((group) => Number(group.num_rows))
}

function readFooter(file: StoredFile): FileMetaData {
  const tail = file.read(Math.max(file.size - 8, 0), Math.min(file.size, 8))
  if (file.size < 12 || tail.toString('latin1', 4) !== 'PAR1')
    throw new Unreadable('The Parquet data is cut off: the file lacks its footer.')
  const length = tail.readUInt32LE() + 8
  return parquetMetadata(file.read(file.size - length, length).buffer, { geoparquet: false })
}

function leavesOf(node: SchemaTree): SchemaTree[] {
  return node.children.length > 0 ? node.children.flatMap(leavesOf) : [node]
}

function* readGroup(group: RowGroup, columns: SchemaTree[], open: OpenLeaf, onRow: () => void): Iterable<RowRun> {
  const count = Number(group.num_rows)
  ensure(count >= 0, 'A row group has no number of rows.')
  const fields = columns.map((column) => assemble(column, { definition: 0, repetition: 0 }, open))
  const leaves = fields.flatMap((field) => field.leaves)
  const record = recordMaker(columns.map(({ element }) => element.name))
  const readField = (i: number): unknown => fields[i]!.read()
  yield {
    count,
    bytes: Number(group.total_byte_size),
    read() {
      for (const leaf of leaves) ensure(leaf.repetition === 0, 'The fields of a column disagree on where a row ends.')
      onRow()
      return record(readField)
    },
  }
  for (const leaf of leaves) ensure(leaf.isAtEnd, 'A column has more values than there are rows.')
}
