import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { resolve } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { cutLines } from '../../dist/src/cli/keep/cut-lines.js'
import { collect, folderWith, has, jsonLines, python, SHARED } from '../support/index.ts'
import { cli } from './support.ts'

const bytesAt = (path) => readFileSync(path)

/** Keeps a file, expects exactly these bytes, and checks what was kept. */
async function expectKept(name, content, sound, ...flags) {
  const pack = (text) => (name.endsWith('.gz') ? gzipSync(text) : Buffer.from(text))
  const folder = folderWith({ [name]: pack(content) })
  const { status, output } = await cli(folder, 'check', name, '--keep', 'clean', ...flags)
  expect(status, output).toBe(1)
  const kept = bytesAt(`${folder}/clean/${name}`)
  expect((name.endsWith('.gz') ? gunzipSync(kept) : kept).toString('latin1')).toBe(
    Buffer.from(sound).toString('latin1'),
  )
  expect(bytesAt(`${folder}/${name}`).equals(pack(content))).toBe(true)
  expect(new Set(readdirSync(folder))).toEqual(new Set(['clean', name]))
  const again = await cli(folder, 'check', `clean/${name}`, ...flags)
  expect(again.status, again.output).toBe(0)
  return output
}

describe.runIf(has.shared)('real rows with planted faults', () => {
  const linesOf = (name) => {
    const bytes = bytesAt(`${SHARED}/data/${name}`)
    return String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes)
      .trimEnd()
      .split('\n')
  }
  const rowsOf = (name) => linesOf(name).map((line) => JSON.parse(line))
  const cell = (value) => `"${(typeof value === 'string' ? value : JSON.stringify(value)).replaceAll('"', '""')}"`
  const WRITERS = {
    jsonl: () => ['', (row) => `${JSON.stringify(row)}\n`],
    csv: (first) => [`${Object.keys(first).join()}\r\n`, (row) => `${Object.values(row).map(cell).join()}\r\n`],
    txt: () => ['', ({ text }) => `${text}\n`],
  }
  const lastTurn = ({ messages }, change) => ({ messages: messages.with(-1, { ...messages.at(-1), ...change }) })
  const KINDS = {
    chats: {
      rows: () => rowsOf('chat/tulu3-sft-sample.jsonl').map(({ messages }) => ({ messages })),
      faults: [
        (row) => lastTurn(row, { content: '' }),
        (row) => lastTurn(row, { role: 'asistant' }),
        (row) => lastTurn(row, { content: 'A \0' }),
      ],
    },
    pairs: {
      rows: () =>
        rowsOf('preference/oasst-pairs.jsonl').map(({ prompt, chosen, rejected }) => ({ prompt, chosen, rejected })),
      faults: [
        (row) => ({ ...row, rejected: row.chosen }),
        (row) => ({ ...row, chosen: '' }),
        (row) => ({ ...row, prompt: `${row.prompt}\0` }),
      ],
    },
    tables: {
      rows: () => rowsOf('qa/nq-open-dev.jsonl').map(({ question, answer }) => ({ question, answer: answer[0] })),
      faults: [(row) => ({ ...row, question: ' ' }), (row) => ({ ...row, answer: `${row.answer}\0` })],
    },
    text: {
      rows: () => rowsOf('text/en/c4-sample.jsonl.gz').map(({ text }) => ({ text: text.replace(/\s+/g, ' ') })),
      faults: [({ text }) => ({ text: `${text}\0` })],
    },
  }
  const cases = Object.keys(KINDS).flatMap((kind) =>
    ['jsonl', 'csv', ...(kind === 'text' ? ['txt'] : [])].flatMap((format) => [
      `${kind}.${format}`,
      `${kind}.${format}.gz`,
    ]),
  )

  test.each(cases)('%s', async (name) => {
    const [kind, format] = name.split('.')
    const { rows, faults } = KINDS[kind!]
    const all = rows()
    const [header, write] = WRITERS[format!](all[0])
    // The first row, a run of two, the last, and then two copies.
    const planted = [0, 11, 12, 40, 77, all.length - 1]
    const dirty = all.map((row, i) => (planted.includes(i) ? faults[planted.indexOf(i) % faults.length](row) : row))
    const sound = all.filter((_, i) => !planted.includes(i))
    const output = await expectKept(
      name,
      header + [...dirty, all[3], all[50]].map(write).join(''),
      header + sound.map(write).join(''),
    )
    expect(output).toMatch(/and dropped 8:\n[^]* 2 for duplicate: /)
  })

  test('a reply goes with its parent', async () => {
    const stored = readFileSync(`${SHARED}/data/chat/oasst-derived.csv`, 'utf8')
    const folder = folderWith({ 'a.csv': stored.replace('How can I find the best 401k', 'How \0') })
    expect((await cli(folder, 'check', 'a.csv', '--keep', 'clean')).status).toBe(1)
    const { status, output } = await cli(folder, 'check', 'clean')
    expect([status, output]).toEqual([0, expect.not.stringContaining('orphan-parent')])
  })
})

test('a whole branch goes with its faulty start, and another stays', async () => {
  const row = (id, parent_id, prompt) => ({ id, parent_id, prompt, answer: `Answer ${id}.` })
  const others = Array.from({ length: 60 }, (_, i) => row(10 + i, null, `Other ${i}?`))
  const rows = [row(3, 2, 'Third?'), row(1, null, 'First \0'), row(2, 1, 'Second?'), ...others, row(4, 10, 'More?')]
  const output = await expectKept('a.jsonl', jsonLines(rows), jsonLines(rows.slice(3)))
  expect(output).toContain('2 for orphan-parent: a.jsonl:3, a.jsonl:1')
})

test('a copy stays where the earlier row goes for a fault of its own', async () => {
  const text = (i) => Array.from({ length: 40 }, (_, word) => `w${i}x${word}`).join(' ')
  const sound = jsonLines([1, 2, 3, 4, 5].map((id) => ({ id, title: text(id) })))
  const broken = [1, 2, 3].map((id) => ({ id, title: `${text(id)} \0` }))
  await expectKept('a.jsonl', jsonLines([...broken, { id: 'four', title: text(4) }]) + sound, sound)
})

test('it says when a warning has become an error among fewer rows', async () => {
  const sound = jsonLines(Array.from({ length: 50 }, (_, i) => ({ title: `Row ${i}` })))
  const warned = jsonLines([1, 2, 3].map((i) => ({ title: `Row \ufffd ${i}` })))
  expect(await expectKept('a.jsonl', sound + warned + sound, sound)).toContain(
    '3 for replacement-character, which is over its ceiling',
  )
})

describe('files as people save them', () => {
  const PAD = ', which is long enough to be taken for text'
  const table = (bad) =>
    `\ufeffMy table\r\n\r\nquestion;answer\r\n${bad}"한\r\n글?";" Yes. "\r\n\r\n${bad && '"Two\nlines?";\r\n'}Last?;No.`
  const utf16 = (text) => Buffer.from(text, 'utf16le')

  test.each([
    ['UTF-8', (text) => Buffer.from(text)],
    ['UTF-16', utf16],
    ['big-endian UTF-16', (text) => utf16(text).swap16()],
  ])('a table with a title, in %s', (_, encode) =>
    expectKept('a.csv', encode(table('First?;\r\n')), encode(table('')), '--header-line', '3'),
  )

  test('a byte order mark stays when the first row goes, and so do spacing and escapes', () =>
    expectKept(
      'a.jsonl',
      '\ufeff{"text": ""}\r\n\r\n{ "text" : "\\u00e9", "n": 1.0 }\r\n{"text":null}',
      '\ufeff\r\n{ "text" : "\\u00e9", "n": 1.0 }\r\n',
    ))

  test('lines that end in CR, in Windows-1252', () => {
    const latin = (text) => Buffer.from(text, 'latin1')
    return expectKept(
      'a.txt',
      latin(`Café${PAD}\rBad \0${PAD}\r\rEnd${PAD}\r`),
      latin(`Café${PAD}\r\rEnd${PAD}\r`),
      '--encoding',
      'cp1252',
    )
  })

  test('paragraphs', () =>
    expectKept(
      'a.txt',
      `One${PAD}\n\nTwo${PAD}\nand \0 more\n\nThree\n`,
      `One${PAD}\n\n\nThree\n`,
      '--split-by',
      'paragraph',
    ))

  test('a line end may lie across two pieces of a file', async () => {
    const text = 'a\r\nb\r\r\nc\n\nd\re'
    for (const [encoding, bytes, kept] of [
      ['utf-8', Buffer.from(text), Buffer.from('a\r\n\r\nc\n\ne')],
      ['utf-16le', utf16(text), utf16('a\r\n\r\nc\n\ne')],
    ] as const) {
      for (let size = 1; size < 6; size++) {
        const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
          bytes.subarray(i * size, (i + 1) * size),
        )
        expect(
          Buffer.concat(
            await collect(
              cutLines(pieces as never, encoding, [
                [2, 4],
                [6, 7],
              ]),
            ),
          ),
        ).toEqual(kept)
      }
    }
  })
})

describe('the folder', () => {
  const [SOUND, BAD] = [jsonLines([{ text: 'Sound.' }]), jsonLines([{ text: '' }])]

  test('has the files under their own paths, less those with no row left, and no more readable than they were', async () => {
    const folder = folderWith({
      'data/en/a.jsonl': SOUND + BAD,
      'data/ko/a.jsonl': '{"text":"한글"}\n',
      'data/ko/b.jsonl': BAD,
    })
    chmodSync(`${folder}/data/en/a.jsonl`, 0o600)
    mkdirSync(`${folder}/clean`)
    const { output } = await cli(folder, 'check', 'data', '--keep', 'clean/')
    expect(readdirSync(`${folder}/clean`, { recursive: true, encoding: 'utf8' }).sort()).toEqual([
      'en',
      'en/a.jsonl',
      'ko',
      'ko/a.jsonl',
    ])
    expect(statSync(`${folder}/clean/en/a.jsonl`).mode & 0o077).toBe(0)
    expect(output).toContain('No row of data/ko/b.jsonl is left')
  })

  test('keeps what a baseline knows, and drops what is held out', async () => {
    const leak = 'one two three four five six seven eight nine ten eleven twelve thirteen fourteen'
    const folder = folderWith({
      'old.jsonl': SOUND + BAD,
      'a.jsonl': jsonLines([{ text: leak }]) + SOUND + BAD + BAD,
      'eval.txt': leak,
    })
    await cli(folder, 'check', 'old.jsonl', '--baseline', 'known.jsonl', '-u')
    await cli(folder, 'check', 'a.jsonl', '--baseline', 'known.jsonl', '--held-out', 'eval.txt', '--keep', 'clean')
    expect(readFileSync(`${folder}/clean/a.jsonl`, 'utf8')).toBe(SOUND + BAD)
  })

  test.each([
    ['it has a file', ['data/a.jsonl', '--keep', 'data'], 2, 'overwrites nothing'],
    ['it is in the data', ['data', '--keep', 'data/clean'], 2, 'inside the data'],
    ['a link leads into the data', ['data', '--keep', 'link/clean'], 2, 'inside the data'],
    ['only some rows are read', ['data', '--keep', 'clean', '--rows', '1'], 2, 'needs all rows'],
    ['a line is broken', ['data', 'cut.jsonl', '--keep', 'clean'], 2, 'Nothing was kept'],
    ['every row has an error', ['bad.jsonl', '--keep', 'clean'], 1, 'Nothing was kept, because every row'],
    ['one file is a JSON array', ['data', 'array.json', '--keep', 'clean'], 2, 'array.json: --keep writes JSON Lines'],
    ['it cannot be made', ['data', '--keep', 'bad.jsonl/clean'], 2, 'bad.jsonl/clean: It cannot be written'],
  ])('is not written if %s', async (_, args, status, message) => {
    const folder = folderWith({
      'data/a.jsonl': SOUND + BAD,
      'cut.jsonl': `${SOUND}{"te`,
      'bad.jsonl': BAD + BAD,
      'array.json': [{ text: 'A' }],
    })
    symlinkSync('data', `${folder}/link`)
    const before = readdirSync(folder, { recursive: true })
    expect(await cli(folder, 'check', ...args)).toEqual({ status, output: expect.stringContaining(message) })
    expect(readdirSync(folder, { recursive: true })).toEqual(before)
  })
})

test.runIf(has.python && has.slow)('for other formats, the Python that it prints drops the faulty rows', async () => {
  const rows = ['A.', '', 'B.', 'C \0', 'D.'].map((text) => ({ text }))
  const qas = rows.map(({ text }, id) => ({ id, question: text || 'E \0', answers: [{ text: 'So' }] }))
  const folder = folderWith({ 'a.json': rows, 'squad.json': { data: [{ paragraphs: [{ context: 'So.', qas }] }] } })
  const start = `import os\nos.chdir(${JSON.stringify(resolve(folder))})\n`
  await python(
    `${start}import pyarrow as pa, pyarrow.parquet as pq, zstandard
table = pa.Table.from_pylist(data[0])
pq.write_table(table, "a.parquet")
with pa.ipc.new_stream("a.arrow", table.schema) as writer: writer.write_table(table)
open("a.jsonl.zst", "wb").write(zstandard.compress(data[1].encode()))
result = 0`,
    [rows, jsonLines(rows)],
  )
  const files = ['a.parquet', 'a.arrow', 'a.json', 'a.jsonl.zst', 'squad.json']
  const recipes: string[][] = []
  for (const file of files) {
    const { output } = await cli(folder, 'check', file, '--keep', 'clean')
    await cli(folder, 'check', file, '--faults', `${file}.faults`)
    recipes.push([
      file,
      output
        .match(/^ {4}.*/gm)!
        .map((line) => line.slice(4))
        .join('\n'),
    ])
  }
  const kept = await python(
    `${start}import datasets, shutil
result = []
for file, recipe in data:
    shutil.copy(file + ".faults", "faults.jsonl")
    names = {}
    exec(recipe, names)
    rows = [json.loads(row) if isinstance(row, str) else row for row in names["kept"]]
    result.append([row.get("text") or row["question"] for row in rows])`,
    recipes,
    { HF_HOME: resolve(folder, 'cache'), HF_HUB_OFFLINE: '1' },
  )
  expect(kept).toEqual(files.map(() => ['A.', 'B.', 'D.']))
  expect(existsSync(`${folder}/clean`)).toBe(false)
})
