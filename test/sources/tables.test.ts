import { readdirSync, readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { beforeAll, describe, expect, test } from 'vitest'
import { corpus, dataset, loadTokenizer } from 'vitest-llm-data'
import { seededRandom } from '../../src/core/random.ts'
import {
  collect,
  failure,
  fileWith,
  folderWith,
  has,
  lastReport,
  python,
  replaceFile,
  SAMPLE,
  SHARED,
} from '../support/index.ts'

/** What pyarrow reads, in the types that docs/formats.md promises. JSON lacks some, so those are tagged. */
const ORACLE = `
import datetime, decimal, math, uuid
import numpy as np, pyarrow as pa, pyarrow.parquet as pq
T = pa.types
def clock(count, unit):
    text = str(np.datetime64(count, unit))
    if text.index('-', 1) > 4: text = '+' + text.zfill(len(text) + 6 - text.index('-'))
    return text.rstrip('0').rstrip('.') if '.' in text else text
def plain(cell):
    kind = cell.type
    if not cell.is_valid: return None
    if T.is_dictionary(kind): return plain(cell.value)
    if T.is_timestamp(kind): return clock(cell.value, kind.unit) + ('Z' if kind.tz else '')
    if T.is_time(kind): return clock(cell.value, kind.unit).split('T')[1]
    if T.is_duration(kind): return cell.value
    if T.is_struct(kind): return {field.name: plain(cell[i]) for i, field in enumerate(kind)}
    if T.is_map(kind): return [[plain(pair[0]), plain(pair[1])] for pair in cell.values]
    if T.is_nested(kind): return [plain(item) for item in cell.values]
    value = cell.as_py()
    if isinstance(value, bytes): return {'$bytes': list(value)}
    if isinstance(value, decimal.Decimal): return format(value, 'f')
    if isinstance(value, (datetime.date, uuid.UUID)): return str(value)
    if isinstance(value, int) and abs(value) >= 2**53: return {'$bigint': str(value)}
    if isinstance(value, float) and not math.isfinite(value): return {'$number': json.dumps(value)}
    return value
def rows(table):
    return [{name: plain(column[i]) for name, column in zip(table.column_names, table.columns)} for i in range(len(table))]
def write_arrow(path, table, form=pa.ipc.new_stream, size=None, **options):
    with form(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer: writer.write_table(table, size)
`

async function pyarrow(code, data) {
  const text = await python(`${ORACLE}\n${code}\nresult = json.dumps(result)`, data)
  return JSON.parse(text, (_, value) => {
    if (value?.$bytes) return Uint8Array.from(value.$bytes)
    if (value?.$bigint) return BigInt(value.$bigint)
    return value?.$number ? Number(value.$number) : value
  })
}

test.skipIf(!has.slow)('real files read to the values that pyarrow gives', async () => {
  const root = `${SHARED}/data/formats`
  const paths = readdirSync(`${root}/parquet`)
    .filter((name) => name.endsWith('.parquet'))
    .map((name) => `${root}/parquet/${name}`)
  paths.push(`${root}/hf-datasets/gsm8k-test.parquet`, `${root}/hf-datasets/gsm8k-test`)
  const expected = await pyarrow(
    `result = [rows(pq.read_table(path) if path.endswith('.parquet') else pa.ipc.open_stream(path + '/data-00000-of-00001.arrow').read_all()) for path in data]`,
    paths,
  )
  expect(paths.length).toBeGreaterThan(30)
  for (const [i, path] of paths.entries()) expect(await collect(dataset(path)), path).toStrictEqual(expected[i])
})

const MAKE = `
import os, random
os.chdir(data)
D = decimal.Decimal
columns = {
    'text': pa.array(['\\ufeff한글 😀', None, '']),
    'large': pa.array(['a', 'b' * 70000, None], pa.large_string()),
    'bytes': pa.array([b'\\xff\\0', None, b'\\xff\\0']),
    'fixed': pa.array([b'ab', None, b'cd'], pa.binary(2)),
    'bool': pa.array([True, None, False]),
    'int8': pa.array([-128, None, 127], pa.int8()),
    'uint32': pa.array([2**32 - 1, None, 0], pa.uint32()),
    'int64': pa.array([2**53 - 1, 2**53 + 1, -2**63]),
    'uint64': pa.array([2**64 - 1, None, 1], pa.uint64()),
    'half': pa.array(np.array([1.5, -2, 65504], np.float16)),
    'float': pa.array([0.1, None, -0.0], pa.float32()),
    'double': pa.array([math.nan, -math.inf, 1e-300]),
    'decimal': pa.array([D('12345678901234567890.10'), None, D('-0.05')], pa.decimal128(30, 2)),
    'small decimal': pa.array([D('1.5'), None, D('-7')], pa.decimal128(5, 1)),
    'date': pa.array([-1, None, 20000], pa.date32()),
    'time': pa.array([1, None, 86399999999], pa.time64('us')),
    'nanos': pa.array([-1, None, 1700000000123456789], pa.timestamp('ns')),
    'zoned': pa.array([0, None, 1700000000120], pa.timestamp('ms', 'Asia/Seoul')),
    'duration': pa.array([5, None, -1], pa.duration('ms')),
    'uuid': pa.array([bytes(range(16)), None, bytes(16)], pa.uuid()),
    'null': pa.nulls(3),
    'ids': pa.array([[1, None, 2**60], None, []]),
    'pair': pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.int32(), 2)),
    'deep': pa.array([[[1], [], None], [None], None], pa.large_list(pa.list_(pa.int16()))),
    'messages': pa.array([[{'role': 'user', '__proto__': 'x'}, None], [], [{'role': None}]]),
    'map': pa.array([[(1, 'a'), (1, None)], None, []], pa.map_(pa.int64(), pa.string())),
    'label': pa.array(['x', None, 'x']).dictionary_encode(),
    'a.b': pa.array([1, 2, 3]),
    'a': pa.array([{'b': 4}, None, {'b': None}]),
}
types = pa.table(columns)
views = pa.table({
    'view': pa.array(['short', None, 'longer than twelve bytes'], pa.string_view()),
    'lists': pa.array([[1], None, [2, 3]], pa.list_view(pa.int64())),
    'date': pa.array([0, None, 86400000], pa.date64()),
    'seconds': pa.array([0, None, 1], pa.timestamp('s')),
})
random.seed(1)
word = lambda: ''.join(random.choices('abcdé', k=random.randrange(1, 30)))
docs = pa.table({'id': range(60), 'Text': [word() for _ in range(60)],
    'tags': [[word() for _ in range(i % 3)] for i in range(60)], 'kind': pa.array(['x', 'y', None] * 20).dictionary_encode()})
long = pa.table({'text': [word() * 40 for _ in range(1500)], 'ids': [list(range(i % 9)) for i in range(1500)]})
tables = dict(types=types, views=views, docs=docs, long=long)

for codec in ['none', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4']:
    pq.write_table(types, f'types.{codec}.parquet', compression=codec)
    pq.write_table(long, f'long.{codec}.parquet', compression=codec, data_page_size=500, write_batch_size=50, use_dictionary=False)
pq.write_table(types, 'types.v2.parquet', data_page_version='2.0', use_dictionary=False, store_decimal_as_integer=True)
for codec in [None, 'lz4', 'zstd']:
    for name, table in tables.items():
        size = 20 if name == 'docs' else None
        write_arrow(f'{name}.{codec}.arrows', table, size=size, compression=codec)
        write_arrow(f'{name}.{codec}.feather', table, pa.ipc.new_file, size, compression=codec)
pq.write_table(docs, 'docs.checked.parquet', row_group_size=25, write_page_checksum=True)
pq.write_table(docs, 'docs.bare.parquet', row_group_size=25, compression='none', store_schema=False)
pq.write_table(docs, 'docs.delta.parquet', compression='none', store_schema=False, data_page_version='2.0', use_dictionary=False,
    column_encoding={'id': 'DELTA_BINARY_PACKED', 'Text': 'DELTA_BYTE_ARRAY', 'kind': 'DELTA_LENGTH_BYTE_ARRAY'})

os.mkdir('odd')
pq.write_table(docs.slice(0, 0), 'odd/empty.parquet')
write_arrow('odd/empty.feather', docs.slice(0, 0), pa.ipc.new_file)
invalid = pa.table({'text': pa.array([b'ok', b'caf\\xe9']).view(pa.string())})
pq.write_table(invalid, 'odd/invalid.parquet')
write_arrow('odd/invalid.arrow', invalid)
pq.write_table(pa.table([[1], [2]], names=['a', 'a']), 'odd/twice.parquet')
write_arrow('odd/interval.arrow', pa.table({'text': ['a'], 'span': pa.array([(1, 2, 3)], pa.month_day_nano_interval())}))
labels = [pa.record_batch({'text': pa.array(words).dictionary_encode()}) for words in (['a'], ['a', 'b'], ['c'])]
write_arrow('odd/dictionaries.arrow', pa.Table.from_batches(labels), emit_dictionary_deltas=True)

def zstd(path, content):
    with pa.CompressedOutputStream(path, 'zstd') as stream: stream.write(content)
for name in ['docs', 'long']:
    zstd(f'{name}.jsonl.zst', ''.join(json.dumps(row) + '\\n' for row in tables[name].to_pylist()).encode())
zstd('docs.arrow.zstd', open('docs.None.arrows', 'rb').read())
zstd('odd/a.csv.zst', b'a,b\\n1,2\\n')
open('odd/sized.zst', 'wb').write(pa.compress(b'a' * 300000 + b'\\n', 'zstd', asbytes=True))
result = {name: rows(table) for name, table in tables.items()}
`

/** `one\ntwo\n`, from the zstd command, which adds a checksum. */
const CHECKED_ZSTD = Buffer.from('28b52ffd04584100006f6e650a74776f0ae6a60e40', 'hex')

describe.skipIf(!has.python)('files that pyarrow wrote', () => {
  const root = folderWith()
  const bytesOf = (name) => readFileSync(`${root}/${name}`)
  const refusal = (name, content, options = {}) => failure(collect(dataset(fileWith(name, content), options)))
  let expected
  beforeAll(async () => void (expected = await pyarrow(MAKE, root)))

  test('every type, codec and form', async () => {
    const names = readdirSync(root).filter((name) => name !== 'odd')
    expect(names.length).toBeGreaterThan(40)
    for (const name of names)
      expect(await collect(dataset(`${root}/${name}`)), name).toEqual(expected[name.split('.')[0]!])
    expect(await collect(corpus(`${root}/odd/dictionaries.arrow`))).toEqual(['a', 'a', 'b', 'c'])
    expect(await collect(dataset(`${root}/odd/empty.*`))).toEqual([])
  })

  test('a fault is placed at its row, after the rows before it', async () => {
    for (const name of ['invalid.parquet', 'invalid.arrow']) {
      expect(await collect(corpus(`${root}/odd/${name}`).take(1))).toEqual(['ok'])
      expect(await failure(collect(corpus(`${root}/odd/${name}`)))).toContain(
        `${name}, row 1: This row holds text that is not valid UTF-8.`,
      )
    }
    const late = dataset(`${root}/docs.checked.parquet`).map((row) => (row.id === 51 ? JSON.parse('') : row))
    expect(await failure(collect(late))).toContain('docs.checked.parquet, row 51: The map function threw.')
  })

  test('columns that are not needed are not read', async () => {
    const bytes = bytesOf('docs.checked.parquet')
    // The first page of the first column, `id`.
    bytes[60]! ^= 1
    const path = fileWith('a.parquet', bytes)
    expect(await collect(corpus(path))).toEqual(expected.docs.map((row) => row.Text))
    expect(await failure(collect(dataset(path)))).toContain(
      'a.parquet, row 0: The Parquet data is damaged.\n  A page fails its checksum.',
    )
    expect(await collect(corpus(`${root}/odd/interval.arrow`))).toEqual(['a'])
    expect(await failure(collect(corpus(`${root}/docs.bare.parquet`, { text: 'body' })))).toContain(
      'Its columns: "id", "Text", "tags", "kind"',
    )
  })

  test('the content decides the format', async () => {
    const parquet = bytesOf('docs.bare.parquet')
    expect(await collect(dataset(fileWith('a.jsonl', parquet)))).toEqual(expected.docs)
    expect(await collect(dataset(fileWith('a', parquet), { format: 'parquet' }))).toEqual(expected.docs)
    expect(await collect(dataset(fileWith('a.csv', gzipSync(bytesOf('docs.lz4.arrows')))))).toEqual(expected.docs)
    expect(await collect(corpus(fileWith('a.parquet', '{"text": "a"}\n{"text": "b"}')))).toEqual(['a', 'b'])
    expect(await collect(corpus(fileWith('a.txt', 'PAR1\nPAR2')))).toEqual(['PAR1', 'PAR2'])
  })

  test('what cannot be read is refused by name', async () => {
    const parquet = bytesOf('docs.bare.parquet')
    expect(await refusal('a.parquet', '')).toContain('This is not Parquet data: the file is empty.')
    expect(await refusal('a.arrow', 'a,b\n1,2')).toContain('This is not Arrow data')
    expect(await refusal('a.parquet', 'version https://git-lfs.github.com/spec/v1\n')).toContain('Git LFS pointer')
    expect(await refusal('a', parquet, { format: 'csv' })).toContain("Parquet data, but the option format is 'csv'")
    expect(await refusal('a.parquet.gz', gzipSync(parquet))).toContain('This Parquet file is wrapped in gzip')
    expect(await refusal('a', bytesOf('odd/twice.parquet'))).toContain('have the same name')
    expect(await refusal('a', bytesOf('odd/interval.arrow'))).toContain('the type Interval')
    expect(await refusal('a', Buffer.from('28b52ffd0088', 'hex'))).toContain('a window of over 32 MiB')
    const stream = bytesOf('docs.None.arrows')
    expect(await refusal('a', Buffer.concat([stream, stream]))).toContain('The stream ends, but the file goes on.')
  })

  test('an Arrow stream without its end marker is read, and fails', async ({ task }) => {
    const path = fileWith('a.arrow', bytesOf('docs.None.arrows').subarray(0, -8))
    const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
    expect(await failure(expect(tokenizer).toRoundTrip(corpus(path)))).toContain('lacks the end marker')
    expect(lastReport(task).findings).toMatchObject([{ code: 'unfinished-file' }])
    await expect(tokenizer).toRoundTrip(corpus(path), { allow: ['unfinished-file'] })
  })

  test('zstd: several frames, skippable frames and checksums', async () => {
    const skippable = Buffer.from('502a4d1803000000616263', 'hex')
    const frames = Buffer.concat([
      skippable,
      CHECKED_ZSTD,
      skippable,
      bytesOf('odd/sized.zst'),
      CHECKED_ZSTD,
      skippable,
    ])
    expect(await collect(corpus(fileWith('a.txt.zst', frames)))).toEqual([
      'one',
      'two',
      'a'.repeat(300_000),
      'one',
      'two',
    ])
    expect(await collect(dataset(`${root}/odd/a.csv.zst`))).toEqual([{ a: '1', b: '2' }])
    const changed = Buffer.from(CHECKED_ZSTD.toString('latin1').replace('two', 'too'), 'latin1')
    expect(await refusal('a.zst', changed)).toContain('A frame fails its checksum.')
    expect(await refusal('a.zst', Buffer.concat([CHECKED_ZSTD, Buffer.from('more')]))).toContain('not a frame')
  })

  describe.each([
    'docs.checked.parquet',
    'docs.bare.parquet',
    'docs.delta.parquet',
    'docs.None.arrows',
    'docs.zstd.arrows',
    'docs.None.feather',
    'docs.lz4.feather',
    'docs.jsonl.zst',
  ])('%s', (name) => {
    const ROUNDS = Number(process.env.DAMAGE_ROUNDS ?? (has.slow ? 100 : 25))
    const path = `${folderWith()}/${name}`
    const random = seededRandom(7)
    const below = (limit) => Math.floor(random() * limit)

    /** The rows, or undefined after an error that names the file. */
    async function attempt(bytes) {
      replaceFile(path, bytes)
      return collect(dataset(path)).catch((error) => {
        expect(error.name, error.stack).toBe('InputError')
        expect(error.message).toContain(path)
      })
    }

    test('cut off', async () => {
      const bytes = bytesOf(name)
      for (let round = 0; round < ROUNDS; round++) {
        const length = round < 8 ? bytes.length - 1 - round : 4 + below(bytes.length - 4)
        const rows = await attempt(bytes.subarray(0, length))
        // A stream may end between two messages.
        if (rows) expect(name.endsWith('.arrows') && bytes.readInt32LE(length), `at ${length}`).toBe(-1)
      }
    })

    test('corrupted', async () => {
      const original = bytesOf(name)
      const footer = original.length - 8 - original.readInt32LE(original.length - 8)
      for (let round = 0; round < ROUNDS * 2; round++) {
        const bytes = Buffer.from(original)
        const at = below(bytes.length)
        if (round % 2) bytes[at]! ^= 1 << below(8)
        else bytes.fill([0, 0x7f, 0xff, below(256)][below(4)]!, at, Math.min(at + 1 + below(4), bytes.length))
        const rows = await attempt(bytes)
        if (!rows) continue
        // Without checksums a value may change unseen, but no row may go.
        if (name.includes('checked') && at < footer) expect(rows, `at ${at}`).toEqual(expected.docs)
        else if (!name.endsWith('.zst')) expect(rows.length, `at ${at}`).toBe(expected.docs.length)
      }
    })
  })
})

test('zstd with a checksum: any change gives the same text or an error', async () => {
  for (let bit = 32; bit < CHECKED_ZSTD.length * 8; bit++) {
    const bytes = Buffer.from(CHECKED_ZSTD)
    bytes[bit >> 3]! ^= 1 << (bit & 7)
    const outcome = await collect(corpus(fileWith('a.zst', bytes))).then(String, (error) => error.name)
    expect(['one,two', 'InputError']).toContain(outcome)
  }
})

test('zstd whose Huffman weights would take no bits is refused', async () => {
  const frame = Buffer.from('28b52ffd0000' + '4d0000' + '428001' + '04f003ffff' + '00', 'hex')
  expect(await failure(collect(corpus(fileWith('a.zst', frame))))).toContain('an impossible Huffman table')
})

test.runIf(has.python).for(['stream', 'file'])(
  'an Arrow %s from before 0.15 is read, and known when it is cut',
  async (form) => {
    const path = `${folderWith()}/old.arrow`
    const rows = Array.from({ length: 10 }, (_, id) => ({
      id,
      text: `row ${id}`,
      ids: [id, 2 ** 40],
      kind: id % 2 ? 'odd' : 'even',
    }))
    await python(
      `import pyarrow as pa
table = pa.Table.from_pylist(data['rows'])
table = table.set_column(3, 'kind', table['kind'].dictionary_encode())
options = pa.ipc.IpcWriteOptions(use_legacy_format=True, metadata_version=pa.ipc.MetadataVersion.V4)
with getattr(pa.ipc, 'new_' + data['form'])(data['path'], table.schema, options=options) as writer: writer.write_table(table, max_chunksize=3)
result = 0`,
      { rows, path, form },
    )
    expect(await collect(dataset(path))).toEqual(rows)
    expect(await failure(collect(dataset(fileWith('cut.arrow', readFileSync(path).subarray(0, -30)))))).toContain(
      'cut off',
    )
  },
)
