import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { describe, expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { folderWith, has, jsonLines, PYTHON } from '../support/index.ts'
import { cli, errorCodes, installedIn, runGenerated, sampleRows, TOKENIZER } from './support.ts'

const LOADER = `
import json, random

class Loader:
    def __init__(self, rows): self.rows, self.at = rows, 0
    def state_dict(self): return {"at": self.at}
    def load_state_dict(self, state): self.at = state["at"]
    def __iter__(self):
        for ids in self.rows[self.at:]:
            self.at += 1
            yield {"input_ids": [ids], "labels": [ids]}

def sound(rank, world_size, epoch):
    rows = json.load(open("ids.json"))
    random.Random(epoch).shuffle(rows)
    return Loader(rows[rank::world_size])

def lossy():
    return list(sound(0, 1, 0))[3:]
`

async function project() {
  const [tokenizer, rows] = [await loadTokenizer(TOKENIZER), sampleRows('en.jsonl')]
  const ids = await Promise.all(
    rows.map(async ({ text }) => [...(await tokenizer.encode(text)), tokenizer.special.eos]),
  )
  return installedIn({ 'text.jsonl': jsonLines(rows), 'ids.json': ids, 'data.py': LOADER })
}

describe.skipIf(!has.python)('init --loader', () => {
  const init = (folder, name, ...more) =>
    cli(
      folder,
      'init',
      TOKENIZER,
      'text.jsonl',
      '--loader',
      `data.py:${name}`,
      '--python',
      resolve(PYTHON),
      '--name',
      name,
      ...more,
    )

  test('writes a test that matches the loader, and compares its ranks, epochs and a resumed run', async () => {
    const folder = await project()
    expect(errorCodes((await init(folder, 'sound')).output)).toEqual([])
    expect(errorCodes((await init(folder, 'lossy')).output)).toEqual(['row-missing'])
    expect(readFileSync(`${folder}/sound.test.ts`, 'utf8')).toContain('args: { rank, world_size: ranks, epoch }')
    const { files } = await runGenerated(folder)
    expect(files.sound).toMatchObject({
      status: 'passed',
      checks: expect.arrayContaining(['source', 'shares', 'order', 'resume']),
    })
    expect(errorCodes(files.lossy.failures)).toEqual(['row-missing'])
  })

  test('does not match it to only the first rows', async () => {
    const { status, output } = await init(await project(), 'sound', '--rows', '10')
    expect([status, errorCodes(output)]).toEqual([0, []])
    expect(output).toContain('With --rows all, init does so too')
  })

  test('names a function that is not there, and writes nothing', async () => {
    expect(await init(await project(), 'absent')).toEqual({
      status: 2,
      output: expect.stringContaining('data.py:absent does not exist'),
    })
  })
})

test.runIf(has.python)(
  'check --loader matches it and compares its ranks, and a baseline can know its lost rows',
  async () => {
    const folder = await project()
    const check = (name, ...more) =>
      cli(folder, 'check', TOKENIZER, 'text.jsonl', '--loader', `data.py:${name}`, '--python', resolve(PYTHON), ...more)
    expect(await check('sound')).toEqual({
      status: 0,
      output: expect.stringMatching(/Passed: shares, .*order, resume.* source/),
    })
    const lossy = await check('lossy')
    expect([lossy.status, errorCodes(lossy.output)]).toEqual([1, ['row-missing']])
    await check('lossy', '--baseline', 'known.jsonl', '-u')
    expect(await check('lossy', '--baseline', 'known.jsonl')).toEqual({
      status: 0,
      output: expect.stringContaining('lets 3 known faults pass'),
    })
  },
)

test('--loader needs a tokenizer and one set', async () => {
  const folder = folderWith({ 'text.jsonl': jsonLines(sampleRows('en.jsonl')) })
  expect((await cli(folder, 'init', 'text.jsonl', '--loader', 'a.py:b')).output).toContain(
    '--loader needs the tokenizer',
  )
  expect((await cli(folder, 'init', TOKENIZER, '--loader', 'a.py:b')).output).toContain('the paths hold 0 such sets')
})
