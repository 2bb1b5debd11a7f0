// A run that should not come would come before the next one that is expected, so no test waits to see nothing happen.
import * as fs from 'node:fs'
import { dirname, resolve } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { has, jsonLines, PYTHON, SAMPLE } from '../support/index.ts'
import { bytesOf, megatron } from '../support/shards.ts'
import { watchVitest } from '../support/watch-vitest.ts'

const SOUND = jsonLines([{ text: 'The ferry leaves the north pier at seven, and comes back before noon.' }])
const OTHER = jsonLines([{ text: 'Nobody had told the baker that the mill was closed for the winter.' }])
const FAULTY = jsonLines([{ text: '' }])
const TEMPLATE = fs.readFileSync(`${SAMPLE}/chat/template.jinja`, 'utf8')
const FORGETFUL = TEMPLATE.replace('{{ message.content }}', '')
const TURNS = "addTokens: ['<|turn|>', '<|end|>'], eos: '<|end|>'"

const check = (subject, matcher) => `test('it', () => expect(${subject}).${matcher})\n`
const clean = (path) => check(`corpus('../${path}')`, 'toHaveCleanText()')
const chat = (folder, more = '') =>
  `const tokenizer = await loadTokenizer('../${folder}', { ${TURNS}, ${more} })\n${check('tokenizer', 'toHaveSoundChatTemplate()')}`

function tokenizerIn(folder, from = 'tokenizer') {
  const read = (name) => [`${folder}/${name}`, fs.readFileSync(`${SAMPLE}/${from}/${name}`)]
  return Object.fromEntries(['tokenizer.json', 'tokenizer_config.json'].map(read))
}

const allOf = (names, state) => Object.fromEntries(names.map((name) => [name, state]))

type Vitest = ReturnType<typeof watchVitest>
type Step = (vitest: Vitest) => void

const write =
  (path, content): Step =>
  ({ at }) => {
    fs.mkdirSync(dirname(at(path)), { recursive: true })
    fs.writeFileSync(at(path), content)
  }
const remove =
  (path): Step =>
  ({ at }) =>
    fs.rmSync(at(path), { recursive: true })
const rename =
  (from, to): Step =>
  ({ at }) =>
    fs.renameSync(at(from), at(to))
const link =
  (path, target): Step =>
  ({ at }) => {
    fs.symlinkSync(target, at(`${path}.new`))
    fs.renameSync(at(`${path}.new`), at(path))
  }

interface Case {
  spec: string
  files?: object
  /** Each step turns the result around. */
  steps: Step[]
  startsRed?: boolean
  skip?: boolean
}

const loader = (targets) => `def make():\n    yield {"input_ids": [[1, 2, 3]], "targets": [${targets}]}\n`

/** As when two edits fall into one second, which Python's bytecode cannot tell apart. */
const writeLoader =
  (targets): Step =>
  (vitest) => {
    write('python/loader.py', loader(targets))(vitest)
    fs.utimesSync(vitest.at('python/loader.py'), 1e9, 1e9)
  }

const CASES: Record<string, Case> = {
  'a file in the root': {
    spec: clean('root/a.jsonl'),
    files: { 'root/a.jsonl': SOUND },
    steps: [write('root/a.jsonl', FAULTY), write('root/a.jsonl', SOUND)],
  },
  'a file that is replaced by rename': {
    spec: clean('renamed/a.jsonl'),
    files: { 'renamed/a.jsonl': SOUND, 'renamed/faulty': FAULTY, 'renamed/sound': SOUND },
    steps: [rename('renamed/faulty', 'renamed/a.jsonl'), rename('renamed/sound', 'renamed/a.jsonl')],
  },
  'a file whose folders are missing': {
    spec: clean('not/yet/here/a.jsonl'),
    startsRed: true,
    steps: [write('not/yet/here/a.jsonl', SOUND), remove('not')],
  },
  'a file that may not be read': {
    skip: process.getuid?.() === 0,
    spec: clean('locked.jsonl'),
    files: { 'locked.jsonl': SOUND },
    steps: [0o000, 0o644].map((mode) => (vitest) => fs.chmodSync(vitest.at('locked.jsonl'), mode)),
  },
  'a folder that gains and loses a file': {
    spec: clean('folder'),
    files: { 'folder/a.jsonl': SOUND },
    steps: [write('folder/more/b.jsonl', FAULTY), remove('folder/more/b.jsonl')],
  },
  'the card of a folder': {
    spec: clean('carded'),
    files: { 'carded/a.jsonl': SOUND, 'carded/README.md': 'Ferries' },
    steps: [write('carded/README.md', '---\nconfigs: 3\n---\n'), write('carded/README.md', 'Ferries')],
  },
  'a glob that matches nothing at first': {
    spec: clean('glob/**/*.jsonl'),
    files: { 'glob/notes.txt': '' },
    startsRed: true,
    steps: [write('glob/a.jsonl', SOUND), write('glob/deep/b.jsonl', FAULTY), remove('glob/deep/b.jsonl')],
  },
  'a link, and what it leads to': {
    spec: clean('links/latest/a.jsonl'),
    files: { 'links/1/a.jsonl': SOUND, 'links/2/a.jsonl': FAULTY },
    startsRed: true,
    steps: [link('links/latest', '1'), link('links/latest', '2'), write('links/2/a.jsonl', SOUND)],
  },
  'a held-out set': {
    spec: check("corpus('../train.jsonl')", "toBeDisjointFrom(corpus('../held-out.jsonl'))"),
    files: { 'train.jsonl': SOUND, 'held-out.jsonl': OTHER },
    steps: [write('held-out.jsonl', SOUND), write('held-out.jsonl', OTHER)],
  },
  'a baseline': {
    spec: check("[{ text: '' }]", "toHaveCleanText({ baseline: '../known.jsonl' })"),
    files: { 'accepted.jsonl': fs.readFileSync('test/contract/stored/baseline.v1.jsonl') },
    startsRed: true,
    steps: [rename('accepted.jsonl', 'known.jsonl'), remove('known.jsonl')],
  },
  'shards that are named by their prefix': {
    spec: check("shards('../shards/a', { sequenceLength: 2 })", 'toHaveTokenIdsInRange({ vocabularySize: 10 })'),
    files: megatron('unfinished/a', [[1, 2, 3, 4, 5]]),
    startsRed: true,
    steps: [rename('unfinished', 'shards'), write('shards/a.bin', bytesOf([1, 99, 3, 4, 5]))],
  },
  'a tokenizer that keeps its test file from loading': {
    spec: `const tokenizer = await loadTokenizer('../broken')\n${check('tokenizer', "toRoundTrip(['The Ferry'])")}`,
    files: { 'broken/tokenizer.json': '{' },
    startsRed: true,
    steps: ['tokenizer', 'uncased'].map((name) =>
      write('broken/tokenizer.json', fs.readFileSync(`${SAMPLE}/${name}/tokenizer.json`)),
    ),
  },
  'files that a tokenizer gains': {
    spec: chat('gains'),
    files: tokenizerIn('gains'),
    startsRed: true,
    steps: [
      write('gains/chat_template.jinja', TEMPLATE),
      write('gains/generation_config.json', '{'),
      remove('gains/generation_config.json'),
    ],
  },
  'a further template of a tokenizer': {
    spec: chat('further', "chatTemplate: 'brief'"),
    files: tokenizerIn('further'),
    startsRed: true,
    steps: [TEMPLATE, FORGETFUL].map((text) => write('further/additional_chat_templates/brief.jinja', text)),
  },
  'a template by its path': {
    spec: chat('plain', "chatTemplate: '../own.jinja'"),
    files: { ...tokenizerIn('plain'), 'own.jinja': TEMPLATE },
    steps: [write('own.jinja', FORGETFUL), write('own.jinja', TEMPLATE)],
  },
  'a Python loader': {
    skip: !has.python,
    spec: check(
      `pythonLoader('../python/loader.py:make', ${JSON.stringify({ python: resolve(PYTHON), env: { PYTHONDONTWRITEBYTECODE: '' } })})`,
      'toHaveShiftConsistency()',
    ),
    startsRed: true,
    steps: ['[2, 3, 4]', '[1, 2, 3]', '[2, 3, 4]'].map(writeLoader),
  },
}

describe('one test file is rerun for', () => {
  const cases = Object.entries(CASES).filter(([, { skip }]) => !skip)
  let vitest: Vitest
  beforeAll(async () => {
    const specs = Object.fromEntries(cases.map(([name, { spec }]) => [name, spec]))
    vitest = watchVitest(specs, Object.assign({}, ...cases.map(([, { files }]) => files)))
    await vitest.expectRun(
      Object.fromEntries(cases.map(([name, each]) => [name, each.startsRed ? 'failed' : 'passed'])),
    )
  })
  afterAll(() => vitest.kill())

  test.for(cases)('%s', async ([name, { steps, startsRed = false }]) => {
    let isRed = startsRed
    for (const step of steps) {
      step(vitest)
      isRed = !isRed
      await vitest.expectRun({ [name]: isRed ? 'failed' : 'passed' })
    }
  })

  test('nothing else, and Vitest can end', async () => {
    for (const path of ['glob/notes.txt', 'folder/.a.jsonl.swp', 'plain/model.safetensors', 'renamed/b.jsonl'])
      write(path, FAULTY)(vitest)
    await expectCalm(vitest, 'a file in the root', 'root/a.jsonl')
    expect(vitest.output()).toContain('RERUN  ../held-out.jsonl')
    expect(await vitest.close()).toBe('by itself')
  })
})

/** Two runs of one test file, in which time any other that is due would show. */
async function expectCalm(vitest: Vitest, name = 'calm', path = 'calm.jsonl') {
  write(path, FAULTY)(vitest)
  await vitest.expectRun({ [name]: 'failed' })
  write(path, SOUND)(vitest)
  await vitest.expectRun({ [name]: 'passed' })
}

function start(specs, files, options = {}) {
  const vitest = watchVitest({ ...specs, calm: clean('calm.jsonl') }, { ...files, 'calm.jsonl': SOUND }, options)
  onTestFinished(vitest.kill)
  return vitest
}

test('reports, snapshots and temporary files start no run, even where a glob takes them for data', async () => {
  const specs = {
    writes: `
      test('reads', () => expect(corpus('../data/**/*.jsonl', { text: (row) => row.text ?? 'x' })).toHaveCleanText())
      test('writes', async () =>
        expect(await loadTokenizer('../model')).toMatchTokenSnapshot(['a ferry'], '../data/tokens.jsonl'))
      test('declares', ({ task }) => expect(task.file.meta.llmDataInputs.outputs).toHaveLength(1))`,
    temporary: `
      test('it', async () => {
        const folder = fs.mkdtempSync('../scratch')
        fs.writeFileSync(folder + '/a.jsonl', ${JSON.stringify(SOUND)})
        await expect(corpus(folder)).toHaveCleanText()
        fs.rmSync(folder, { recursive: true })
      })`,
  }
  const files = { 'data/a.jsonl': SOUND, ...tokenizerIn('model') }
  const vitest = start(specs, files, { plugin: { report: '../data/report' }, args: ['--update'] })
  await vitest.expectRun(allOf(['writes', 'temporary', 'calm'], 'passed'))
  write('data/a.jsonl', FAULTY)(vitest)
  await vitest.expectRun({ writes: 'failed' })
  await expectCalm(vitest)
  expect(vitest.output()).not.toContain('changed during this run')
})

test('a change during a run gets a rerun, but a test that changes its own data does not run for ever', async () => {
  const specs = {
    once: `${clean('once.jsonl')}
      test('edit', () => fs.existsSync('../edit.jsonl') && fs.renameSync('../edit.jsonl', '../once.jsonl'))`,
    always: `${clean('always.jsonl')}
      test('edit', () => fs.writeFileSync('../always.jsonl', ${JSON.stringify(SOUND)}))`,
  }
  const vitest = start(specs, { 'once.jsonl': SOUND, 'edit.jsonl': FAULTY, 'always.jsonl': SOUND })
  await vitest.expectRun(allOf(['once', 'always', 'calm'], 'passed'))
  await vitest.expectRun({ once: 'failed', always: 'passed' })
  await vitest.expectRun({ always: 'passed' })
  await expectCalm(vitest)
  expect(vitest.output()).toContain('../always.jsonl changed during this run, as during those before it.')
})

test('projects, and a tokenizer that test files share without isolation', async () => {
  const shares = `import { tokenizer } from './shared.js'\n${check('tokenizer', "toRoundTrip(['The Ferry'])")}`
  const files = {
    ...tokenizerIn('model'),
    'root/shared.js': `import { loadTokenizer } from 'vitest-llm-data'
      export const tokenizer = await loadTokenizer('../model')`,
    'apart.jsonl': SOUND,
  }
  const projects = [
    { name: 'a', include: ['{first,second,calm}.spec.js'], isolate: false },
    { name: 'b', include: ['apart.spec.js'], pool: 'threads' },
  ].map((test) => ({ extends: true, test }))
  const specs = { first: shares, second: shares, apart: clean('apart.jsonl') }
  const vitest = start(specs, files, { test: { projects, maxWorkers: 1 } })
  await vitest.expectRun(allOf(['a:first', 'a:second', 'a:calm', 'b:apart'], 'passed'))
  for (const [name, state] of Object.entries({ uncased: 'failed', tokenizer: 'passed' })) {
    write('model/tokenizer.json', fs.readFileSync(`${SAMPLE}/${name}/tokenizer.json`))(vitest)
    await vitest.expectRun(allOf(['a:first', 'a:second'], state))
  }
  await expectCalm(vitest, 'b:apart', 'apart.jsonl')
})
