// Valid files are cut and corrupted. Reading must give the right rows or a located error, wherever the format can tell.
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { dataset } from 'vitest-llm-data'
import { seededRandom } from '../../src/core/random.ts'
import { parsePythonLiteral } from '../../src/io/text/python-literal.ts'
import { collect, folderWith, has, jsonLines, python, replaceFile } from '../support/index.ts'

const random = seededRandom(11)
const below = (limit) => Math.floor(random() * limit)
const PIECES = ['"', "'", '\\', ',', '\n', '{', '}', '[', ']', ':', ' ', '한', '😀', 'a', '\u0001', '\u00a0']
const text = () => `t${Array.from({ length: below(8) }, () => PIECES[below(PIECES.length)]).join('')}`
const ROWS = Array.from({ length: 6 }, () => ({ a: text(), b: text() }))
const folder = folderWith()

/** The rows, or undefined after an error, which must be ours and name the file. */
async function read(name, bytes) {
  const path = `${folder}/${name}`
  replaceFile(path, bytes)
  return collect(dataset(path)).catch((error) => {
    expect([error.name, error.message.slice(0, path.length)], error.stack).toEqual(['InputError', path])
    return undefined
  })
}

function* cuts(bytes) {
  for (let length = 1; length < bytes.length; length++) yield bytes.subarray(0, length)
}

function* corruptions(bytes, count = 400) {
  for (let round = 0; round < (has.slow ? count : count / 4); round++) {
    const at = below(bytes.length)
    const put = [Buffer.alloc(0), Buffer.of(below(256)), Buffer.from(PIECES[below(10)]!)][below(3)]!
    yield Buffer.concat([bytes.subarray(0, at), put, bytes.subarray(at + below(2))])
  }
}

/** What the native parser makes of the whole text, or undefined if it is no valid list of rows. */
function reference(bytes, parse) {
  try {
    return parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
  } catch {
    return undefined
  }
}

describe.each([0, 1])('a JSON array, indented by %i', (indent) => {
  const bytes = Buffer.from(JSON.stringify(ROWS, null, indent))

  test('is refused at every cut', async () => {
    for (const cut of cuts(bytes)) expect(await read('a.json', cut), cut.toString()).toBeUndefined()
  })

  test('when corrupted, reads as JSON.parse does or not at all', async () => {
    for (const damaged of corruptions(bytes)) {
      const expected = reference(damaged, JSON.parse)
      const rows = await read('a.json', damaged)
      // A comma before the last bracket is the one fault that is forgiven.
      expect(rows, damaged.toString()).toEqual(expected ?? (rows && ROWS))
    }
  })
})

test('JSON Lines reads as JSON.parse does on each line, or not at all', async () => {
  const bytes = Buffer.from(jsonLines(ROWS))
  const byLine = (all) =>
    all
      .split(/[\r\n]/)
      .filter((line) => line.trim() !== '')
      .map((line) => JSON.parse(line))
  for (const damaged of [...cuts(bytes), ...corruptions(bytes)]) {
    const rows = await read('a.jsonl', damaged)
    // A line break inside the first row only makes it an indented object.
    expect(rows, damaged.toString()).toEqual(reference(damaged, byLine) ?? (rows && ROWS))
  }
})

test('gzip gives all its rows or none', async () => {
  const bytes = gzipSync(jsonLines(ROWS))
  for (const cut of cuts(bytes)) expect(await read('a.jsonl.gz', cut)).toBeUndefined()
  for (const damaged of corruptions(bytes)) expect((await read('a.jsonl.gz', damaged)) ?? ROWS).toEqual(ROWS)
})

test('UTF-16 that is cut inside a unit is refused', async () => {
  const bytes = Buffer.from('\ufeffone\ntwo\nthree\n', 'utf16le')
  for (const cut of cuts(bytes)) if (cut.length % 2 === 1) expect(await read('a.txt', cut)).toBeUndefined()
})

describe('CSV', () => {
  const lines = ['a,b', ...ROWS.map((row) => [row.a, row.b].map((cell) => `"${cell.replaceAll('"', '""')}"`).join())]
  const bytes = Buffer.from(`${lines.join('\n')}\n`)

  test('that is cut keeps its whole rows, and at most one that was cut where a cell may end', async () => {
    for (const cut of cuts(bytes)) {
      const rows = await read('a.csv', cut)
      if (!rows) continue
      expect(cut.toString()).toMatch(/^a,?b?$|["\n,]$/)
      expect(rows.slice(0, -1)).toEqual(ROWS.slice(0, Math.max(0, rows.length - 1)))
    }
  })

  test('that is corrupted never loses a row in silence', async () => {
    // Without its header's separator it is another table, and a valid one.
    for (const damaged of corruptions(bytes.subarray(4), 1500)) {
      const whole = Buffer.concat([bytes.subarray(0, 4), damaged])
      expect(((await read('a.csv', whole)) ?? ROWS).length, whole.toString()).toBeGreaterThanOrEqual(ROWS.length)
    }
  })
})

test.skipIf(!has.python)("Python's repr is read back, and every cut of it is refused", async () => {
  const values = Array.from({ length: 60 }, () => [
    { role: text(), content: [text(), null, true, -1.5e-7, below(99)], more: { [text()]: [] } },
  ])
  const literals = await python('result = [repr(value) for value in data]', values)
  expect(literals.map((literal) => parsePythonLiteral(literal))).toEqual(values)
  for (const literal of literals) {
    for (let length = 0; length < literal.length; length++)
      expect(() => parsePythonLiteral(literal.slice(0, length))).toThrow(SyntaxError)
  }
})
