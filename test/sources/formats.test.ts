import { readdirSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { corpus, dataset } from 'vitest-llm-data'
import { seededRandom } from '../../src/core/random.ts'
import { collect, DATA, failure, fileWith, has, jsonLines, python, readJson } from '../support/index.ts'

const read = (name, content, options = {}) => collect(dataset(fileWith(name, content), options))

const ROWS = [
  { id: '007', text: 'café, "two"\nlines' },
  { id: 'NA', text: '한국어\u2028😀' },
]
const LINES = jsonLines(ROWS)
const CSV = 'id,text\n007,"café, ""two""\nlines"\nNA,한국어\u2028😀\n'
const utf16 = (text) => Buffer.from(text, 'utf16le')

test.each([
  ['a.jsonl', 'plain', LINES],
  ['a.jsonl', 'no last line end, blank lines', `\n${LINES.replace('\n', '\n \n').trimEnd()}`],
  ['a.jsonl', 'CRLF and a byte order mark', `\ufeff${LINES.replaceAll('\n', '\r\n')}`],
  [
    'a.jsonl',
    'two files with marks, joined',
    LINES.replace(/^\{/gm, (brace, at) => (at === 0 || LINES[at - 1] === '\n' ? `\ufeff${brace}` : brace)),
  ],
  ['a.jsonl', 'UTF-16', utf16(`\ufeff${LINES}`)],
  ['a.jsonl', 'UTF-16, big-endian', utf16(`\ufeff${LINES}`).swap16()],
  ['a.jsonl', 'an array', JSON.stringify(ROWS, null, 2)],
  ['a.jsonl', 'indented objects', ROWS.map((row) => JSON.stringify(row, null, 2)).join('\n')],
  ['a.json', 'one line', JSON.stringify(ROWS)],
  ['a.json', 'lines', LINES],
  ['a.txt', 'lines', LINES],
  ['data', 'an array', JSON.stringify(ROWS)],
  ['a.jsonl.gz', 'gzip', gzipSync(LINES)],
  ['a.jsonl', 'gzip, unnamed, padded', Buffer.concat([gzipSync(LINES), Buffer.alloc(9)])],
  ['a.jsonl.gz', 'not gzip after all', LINES],
  ['a.jsonl.gz', 'two members', Buffer.concat([gzipSync(LINES.slice(0, 9)), gzipSync(LINES.slice(9))])],
  ['a.csv', 'plain', CSV],
  ['A.CSV.GZ', 'gzip', gzipSync(CSV)],
  ['a.csv', 'semicolons', 'id;text\r\n007;"café, ""two""\nlines"\r\nNA;한국어\u2028😀'],
  ['a.csv', "Excel's sep line", 'sep=|\nid|text\n007|"café, ""two""\nlines"\nNA|한국어\u2028😀'],
  ['a.tsv', 'tabs', 'id\ttext\n007\t"café, ""two""\nlines"\nNA\t한국어\u2028😀'],
  ['a.csv', 'a title and blank rows', `Export of May,\n\n${CSV},\n\n`],
  ['a.csv', 'a space after each comma', 'id, text\n007, "café, ""two""\nlines"\nNA,한국어\u2028😀'],
  ['a.csv', 'UTF-16', utf16(`\ufeff${CSV}`)],
])('%s: %s', async (name, _, content) => {
  expect(await read(name, content)).toEqual(ROWS)
})

test("Python's numbers survive", async () => {
  const line =
    '{"a": NaN, "b": [-Infinity, 1e400, 1e20], "c": 9007199254740993, "d": "NaN \\" 9007199254740993"}\n{"c": -9007199254740992}'
  expect(await read('a.jsonl', line)).toEqual([
    { a: NaN, b: [-Infinity, Infinity, 1e20], c: 9007199254740993n, d: 'NaN " 9007199254740993' },
    { c: -9007199254740992n },
  ])
})

test.each([
  ['windows-1252', '93636166e99480', '“café”€'],
  ['cp949', '8c63b0a1', '똠가'],
  ['shift_jis', '82a0', 'あ'],
])('the encoding %s', async (encoding, hex, text) => {
  expect(await read('a.txt', Buffer.from(hex, 'hex'), { encoding })).toEqual([{ text }])
})

test('a word at the place of the mark of tar is text', async () => {
  const text = `${'Te va a g'.padStart(257, '.')}ustar mucho.`
  expect(await read('a.txt', text)).toEqual([{ text }])
})

test('plain text, by line, paragraph and file', async () => {
  const file = fileWith('a.txt', ' one\r\ntwo \r\n \r\n\r\nthree\u2028still\rfour')
  expect(await collect(corpus(file))).toEqual([' one', 'two ', 'three\u2028still', 'four'])
  expect(await collect(corpus(file, { splitBy: 'paragraph' }))).toEqual([' one\ntwo ', 'three\u2028still\nfour'])
  expect(await collect(corpus(file, { splitBy: 'file' }))).toEqual([' one\ntwo \n \n\nthree\u2028still\nfour'])
  expect(await read('a.txt', LINES, { format: 'text' })).toEqual(
    LINES.trimEnd()
      .split('\n')
      .map((text) => ({ text })),
  )
})

test.each([
  [
    'one column with other separators in it',
    'text\na;b\nc;d\n""\n',
    {},
    [{ text: 'a;b' }, { text: 'c;d' }, { text: '' }],
  ],
  ['spaces, but none before a quote', 'a, b, c\n1,"x, y", 2\n', {}, [{ a: '1', b: 'x, y', c: '2' }]],
  [
    'one column with a Korean name',
    '문장\n안녕; 친구\n네; 좋아요\n아니; 싫어',
    {},
    [{ 문장: '안녕; 친구' }, { 문장: '네; 좋아요' }, { 문장: '아니; 싫어' }],
  ],
  [
    'no quoting',
    'a,b\n1,"so\n2,it is"\n',
    { quotes: false },
    [
      { a: '1', b: '"so' },
      { a: '2', b: 'it is"' },
    ],
  ],
  ["pandas' index", ',text\n0,a\n', {}, [{ 'Unnamed: 0': '0', text: 'a' }]],
  ['quotes inside a cell', 'a,b\n5" disk,"x" y\n', {}, [{ a: '5" disk', b: '"x" y' }]],
  [
    'no header',
    'x,1\ny,2\n',
    { columns: ['a', 'b'] },
    [
      { a: 'x', b: '1' },
      { a: 'y', b: '2' },
    ],
  ],
  ['a stated header line', 'made,today\na,b\n1,2\n', { headerLine: 2 }, [{ a: '1', b: '2' }]],
])('CSV: %s', async (_, content, options, rows) => {
  expect(await read('a.csv', content, options)).toEqual(rows)
})

test('rows inside an object are read by field, and refused without it', async () => {
  const file = fileWith('a.json', JSON.stringify({ version: 1, data: ROWS }, null, 2))
  expect(await collect(dataset(file, { field: 'data' }))).toEqual(ROWS)
  expect(await failure(collect(dataset(file, { field: 'rows' })))).toContain('Its columns: "version", "data"')
  expect(await failure(collect(dataset(file)))).toContain("{ field: 'data' }")
})

test('a cell of messages is read, and other cells stay text', async () => {
  const cells = [
    '[{"role": "user", "content": "a"}]',
    "[{'content': 'a', 'role': 'user'}\n {'content': 'a', 'role': 'user'}]",
    '[{"x": 1}]',
    "[{'role': 'user', 'content': 'cut",
  ]
  const message = { role: 'user', content: 'a' }
  expect(await read('a.csv', ['m', ...cells.map((cell) => `"${cell.replaceAll('"', '""')}"`)].join('\n'))).toEqual([
    { m: [message] },
    { m: [message, message] },
    { m: cells[2] },
    { m: cells[3] },
  ])
})

describe('limits', () => {
  const long = 'x'.repeat(200_000)
  test.each([
    ['a.txt', `a\n${long}`, {}, 2],
    ['a.txt', `a\n\n${'x\n'.repeat(100_000)}`, { splitBy: 'paragraph' }, 3],
    ['a.txt', 'x\n'.repeat(100_000), { splitBy: 'file' }, 1],
    ['a.jsonl', `{"a": 1}\n{"a": "${long}"}\n`, {}, 2],
    ['a.json', `[{"a": 1},\n{"a": "${long}"}]`, {}, 2],
    ['a.csv', `a\n1\n"${long}"\n`, {}, 3],
  ])('a long row in %s is refused at its line, until the limit is raised', async (name, content, options, line) => {
    for (const maxRowLength of [1000, 190_000]) {
      expect(await failure(read(name, content, { ...options, maxRowLength }))).toMatch(
        new RegExp(`${name}:${line}.*This row is longer than [^]*raise maxRowLength`),
      )
    }
    expect((await read(name, content, { ...options, maxRowLength: 200_100 })).length).toBeGreaterThan(0)
  })

  test('nesting', async () => {
    const nested = (depth, leaf = '1') => `{"a": ${'['.repeat(depth - 1)}${leaf}${']'.repeat(depth - 1)}}`
    expect(await read('a.jsonl', nested(256))).toHaveLength(1)
    for (const content of [nested(257), nested(257, 'NaN'), nested(1_000_000)]) {
      expect(await failure(read('a.jsonl', content))).toMatch(/a.jsonl:1.*: This JSON nests more than 256 levels deep/)
    }
    expect(await read('a.jsonl', nested(257), { maxDepth: 257 })).toHaveLength(1)
  })

  test('a book is an ordinary document, and the limit can be moved', async () => {
    const file = fileWith('book.txt', 'Call the ferry.\n'.repeat(250_000))
    expect((await collect(corpus(file, { splitBy: 'file' })))[0]).toHaveLength(4_000_000)
    expect(await failure(collect(corpus(file, { splitBy: 'file', maxDocumentLength: 1e6 })))).toContain(
      'book.txt:1: This document has 4,000,000 characters, and the limit is 1,000,000.',
    )
  })
})

describe('a fault is an error with its file, place and cause', () => {
  const zipped = gzipSync(jsonLines(Array.from({ length: 5000 }, (_, n) => ({ text: `row ${n}` }))))
  test.each([
    ['a.jsonl', '{"a": 1}\n\n{"a": oops}\n', 'a.jsonl:3: This is not valid JSON.'],
    ['a.jsonl', '{"a": 1}\n{"a": "cut', 'a.jsonl:2: The JSON ends before it is complete.'],
    ['a.jsonl', '{"a": 1}{"a": 2}\n', 'a.jsonl:1: This is not valid JSON.'],
    ['a.jsonl', "{'a': 1}\n", 'Write them with json.dumps'],
    ['a.jsonl', '{"a": 1},\n{"a": 2}\n', 'has no comma at its end'],
    ['a.json', '// rows\n[{"a": 1}]', 'JSON has no comments'],
    ['a.json', '```json\n[{"a": 1}]\n```', 'Markdown code fence'],
    ['a.csv', '```csv\na,b\n1,2\n3,4\n```', 'Markdown code fence'],
    ['a.jsonl', '{"a": 1}\nnull\n', 'a.jsonl:2: This row is null, not an object.'],
    ['a.json', '[\n{"a": 1},\n{"a":\n 1 2}\n]', 'a.json:4, row 1: This is not valid JSON.'],
    ['a.json', '[\n{"a": 1},\n{"a": 2}', 'a.json:3: The file ends before its JSON array is closed.'],
    ['a.json', '[{"a": 1}\n{"a": 2}]', 'a.json:2: A comma is missing'],
    ['a.json', '[{"a": 1}]\n[{"a": 2}]', 'a.json:2: There is more text after the end'],
    ['a.jsonl', '[{"role": "user"}]\n[{"role": "user"}]', 'If each line is a row, make it an object'],
    ['a.txt', `${'a.txt'.padEnd(257, '\0')}ustar\x0000`, 'a.txt: This is a tar archive'],
    ['a.txt', `${'a.txt'.padEnd(257, '\0')}ustar  \0`, 'a.txt: This is a tar archive'],
    ['a.csv', 'a,b\n"x\r\ny",1\n1,2,3\n', 'a.csv:4: This row has 3 cells, but the header has 2.'],
    ['a.csv', 'a,b\n1,2\n3\n', 'a.csv:3: This row has 1 cell'],
    ['a.csv', 'a,b\n1,2\n3,"cut', 'a.csv:3: A quote opens in this row and is never closed.'],
    ['a.tsv', 'a\tb\n1\t"so\n2\the said" twice\n', 'set quotes: false'],
    ['a.csv', 'Who,,What\nid,name,text\n1,a,b\n', 'Say which holds the names: { headerLine: 2 }'],
    [
      'a.tsv',
      'Source Text\nHello, world\nGood morning, Sam\nYes, please\n',
      'This is one column, or a title above two',
    ],
    ['a.csv', 'text,\nhello,a\nworld,b\nfoo,c\n', 'a.csv:2: This row has 2 cells'],
    [
      'a.tsv',
      'id\ttext\n1\t"Hello\n2\tmiddle\n3\tbye"\n',
      'a.tsv:2: A quoted cell spans lines that each look like a row.',
    ],
    ['a.json', '{"text":{"0":"a","1":"a"},"label":{"0":1,"1":1}}', "orient='records'"],
    ['a.csv', 'a,a\n1,2\n', 'a.csv:1: The header names a column twice.'],
    ['a.csv', 'a;b|c\n1;2|3\n', 'a.csv: The separator could be ";" or "|".'],
    [
      'a.txt',
      Buffer.from('one\ncaf\xe9 noir\n', 'latin1'),
      'a.txt:2: This line holds bytes that are not valid utf-8.\n  They follow "caf".',
    ],
    ['a.txt', Buffer.from('one\n한').subarray(0, -1), 'a.txt:2: This line holds bytes'],
    ['a.jsonl.gz', zipped.subarray(0, -20), 'a.jsonl.gz: The gzip data is cut off'],
    ['a.jsonl.gz', Buffer.concat([zipped.subarray(0, -8), Buffer.alloc(8, 1)]), 'a.jsonl.gz: The gzip data is damaged'],
    ['a.jsonl.gz', Buffer.concat([zipped, Buffer.alloc(2), zipped]), 'but the file goes on'],
    ['a.txt', 'version https://git-lfs.github.com/spec/v1\noid sha256:00\n', 'a.txt: This is a Git LFS pointer'],
    ['a.csv', '\n<!DOCTYPE html>\n<html>', 'a.csv: This is an HTML page'],
    ['a.csv', Buffer.from('PK\x03\x04', 'latin1'), 'a.csv: This is a ZIP archive or an Excel workbook'],
    ['a.bin', Buffer.alloc(500), 'a.bin: This file holds binary data'],
  ])('%s: case %#', async (name, content, message) => {
    expect(await failure(read(name, content))).toContain(message)
  })
})

test('rows that straddle the pieces of a file read as they were written', async () => {
  const random = seededRandom(3)
  const pieces = ['\\', '"', '\\"', ',', '\n', '\r\n', '}', ']', '{', '한', '😀', ' ', 'a']
  const cell = () =>
    `x${Array.from({ length: random() < 0.002 ? 70_000 : random() * 60 }, () => pieces[Math.floor(random() * pieces.length)]).join('')}`
  const rows = Array.from({ length: 4000 }, () => ({ a: cell(), b: cell() }))
  const csv = [
    'a,b',
    ...rows.map((row) => [row.a, row.b].map((each) => `"${each.replaceAll('"', '""')}"`).join()),
  ].join('\r\n')
  for (const [name, content] of [
    ['a.json', JSON.stringify(rows, null, 1)],
    ['a.jsonl', jsonLines(rows)],
    ['a.csv', csv],
  ]) {
    expect(await read(name, content), name).toEqual(rows)
  }
})

describe.skipIf(!has.shared)('real files', () => {
  const files = has.shared
    ? ['chat', 'preference', 'qa', 'mcq'].flatMap((folder) =>
        readdirSync(`${DATA}/${folder}`, { recursive: true }).map((name) => `${folder}/${String(name)}`),
      )
    : []

  test.skipIf(!has.python).each(files.filter((name) => name.includes('.')))(
    '%s has the rows that Python reads',
    async (name) => {
      const columns = name.includes('jmmlu') ? ['question', 'A', 'B', 'C', 'D', 'answer'] : undefined
      const expected = await python(
        `import csv, gzip
path, columns = data
file = (gzip.open if path.endswith(".gz") else open)(path, "rt", newline="", encoding="utf-8-sig")
if path.endswith(".csv"):
    result = list(csv.DictReader(file, columns))
else:
    text = file.read()
    try:
        result = json.loads(text)
    except ValueError:
        result = [json.loads(line) for line in text.split("\\n") if line.strip()]`,
        [`${DATA}/${name}`, columns],
      )
      expect(
        await collect(
          dataset(`${DATA}/${name}`, { columns, format: name === 'qa/xquad.en.json' ? 'jsonl' : undefined }),
        ),
      ).toEqual([expected].flat())
    },
  )

  test('csv-spectrum', async () => {
    const folder = `${DATA}/formats/csv-spectrum`
    const names = readdirSync(`${folder}/csvs`)
    expect(names).toHaveLength(11)
    for (const name of names)
      expect(await collect(dataset(`${folder}/csvs/${name}`)), name).toEqual(
        readJson(`${folder}/json/${name.replace('.csv', '.json')}`),
      )
  })
})
