import { existsSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { describe, expect, test } from 'vitest'
import { formatAnnotations } from '../../src/report/annotations.ts'
import { formatMarkdown } from '../../src/report/markdown.ts'
import { folderWith, has, jsonLines, python, readJson, tidy } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'

const HOSTILE = 'SECRET\0````\n::error::no</script><b>\u001b[31m'
const FOLDER = folderWith({
  'sound.jsonl': jsonLines([{ text: 'SECRET and sound' }]),
  'a,b: 100%.jsonl': jsonLines([
    { text: 'fine', kind: '::error::SECRET' },
    { text: HOSTILE, kind: 'b' },
  ]),
  'warned.jsonl': jsonLines([{ text: 'fine' }, { text: 'fine' }, { text: 'SECRET \ufffd' }]),
  'expected.jsonl': jsonLines([{ text: '' }]),
  'broken.jsonl': '{"text": "fine"}\n{"text": "SECRET\n',
})
const include = ['test/runs/reported*.run.ts']

async function report({ plugin = {}, test = {}, args = [] as string[], env = {} } = {}) {
  const folder = folderWith({ 'summary.md': '' })
  const github = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: `${folder}/summary.md`, GITHUB_WORKSPACE: resolve('.') }
  const result = await runVitest('', {
    plugin: { report: `${folder}/out`, ...plugin },
    test: { include, ...test },
    args,
    env: { FOLDER, ...github, ...env },
  })
  const read = (name) => (existsSync(`${folder}/${name}`) ? tidy(readFileSync(`${folder}/${name}`, 'utf8')) : '')
  const [json, html, summary] = ['out/report.json', 'out/index.html', 'summary.md'].map(read)
  const commands = result.output.split('\n').filter((line) => line.trimStart().startsWith('::'))
  return { ...result, json, html, summary, commands, run: json && JSON.parse(json) }
}

const outline = ({ tests }) =>
  tests.map(({ names, state, checks, errors }) => [names.at(-1), state, checks.map(({ pass }) => pass), errors.length])

describe('a run', async () => {
  const { run, html, summary, commands, output } = await report()

  test('is written as versioned JSON and as a page', () => {
    expect(run).toMatchObject({ schemaVersion: 1, outcome: 'failed', redacted: false, errors: [] })
    expect(run.versions['vitest-llm-data']).toBe(readJson('package.json').version)
    expect(outline(run)).toEqual([
      ['a batch', 'passed', [true], 0],
      ['sound', 'passed', [true], 0],
      ['``` <img src=x> [a](b) | @team', 'failed', [false], 0],
      ['warned', 'passed', [true], 0],
      ['expected', 'passed', [false], 0],
      ['broken', 'failed', [], 1],
      ['retried', 'passed', [true], 0],
      ['in memory', 'failed', [false], 0],
      ['another assertion', 'failed', [], 1],
      ['skipped', 'skipped', [], 0],
    ])
    const negated = run.tests.find(({ names }) => names.at(-1) === 'expected')
    expect(negated.checks[0].findings).toMatchObject([{ code: 'empty-text' }])
    expect(html).toMatch(/^<!doctype html>/i)
    expect(output).toContain('Report: <tmp>/out/index.html')
  })

  test("annotates the data's own lines, and no data passes for a command", () => {
    expect(commands.map((line) => /^::.*?::/.exec(line)![0])).toEqual([
      '::error file=<tmp>/broken.jsonl,line=2,title=unreadable input::',
      '::error file=<tmp>/a%2Cb%3A 100%25.jsonl,line=2,title=nul-character::',
      '::warning file=<tmp>/warned.jsonl,line=3,title=replacement-character::',
    ])
    expect(commands[1]).toMatch(/100%25\.jsonl:2.*%0A.*Fix:/)
    expect(output).not.toContain('\u001b')
  })

  test('has a summary that leads with what failed', () => {
    expect(summary.match(/^#.*/gm)!.map((line) => line.split(':')[0])).toEqual([
      '## Data checks',
      ...Array.from({ length: 4 }, () => '### Failed'),
      '### Warning',
      '### Passed',
    ])
    expect(summary).toContain('## Data checks: 4 failed, 5 passed, 1 of them with warnings')
  })

  test.runIf(has.python)("in which a Markdown parser finds users' text only as code", async () => {
    const { kinds, prose, code } = await python(
      `
from markdown_it import MarkdownIt
tokens = [t for block in MarkdownIt("commonmark").enable("table").parse(data) for t in [block, *(block.children or [])]]
text = lambda *kinds: " ".join(t.content for t in tokens if t.type in kinds)
result = {"kinds": [t.type for t in tokens], "prose": text("text"), "code": text("fence", "code_inline")}`,
      summary,
    )
    expect(kinds.filter((kind) => /html|link|image|table/.test(kind))).toEqual([])
    expect(prose).not.toMatch(/SECRET|@team|error::|`/)
    expect(code).toContain('``` <img src=x> [a](b) | @team')
    expect(code).toContain('````\\n::error::no</script><b>\\u001b[31m')
  })

  test('comes out the same from merged shards, which the merge can redact', async () => {
    const blobs = folderWith()
    for (const index of [1, 2]) {
      const args = [`--shard=${index}/2`, '--reporter=blob', `--outputFile.blob=${blobs}/${index}.json`]
      const shard = await report({ args })
      expect(shard.run.shard).toEqual({ index, count: 2 })
      expect(shard.run.tests.length).toBeLessThan(run.tests.length)
    }
    const merged = await report({ args: [`--merge-reports=${blobs}`] })
    const untimed = ({ tests }) => tests.map((each) => ({ ...each, milliseconds: 0 }))
    expect(untimed(merged.run)).toEqual(untimed(run))
    expect(merged.summary).toBe(summary)
    const redacted = await report({ plugin: { redact: true }, args: [`--merge-reports=${blobs}`] })
    expect(redacted.json + redacted.summary).not.toContain('SECRET')
  })

  test('with more than GitHub takes is cut, and every finding keeps its first case', () => {
    const [failed] = run.tests.filter(({ state }) => state === 'failed')
    const [check] = failed.checks
    const copy = (n) => {
      const cases = [1, 2, 3].map((line) => ({ location: { file: `${n}.jsonl`, line } }))
      return { ...failed, checks: [{ ...check, findings: [{ ...check.findings[0], cases }] }] }
    }
    const large = { ...run, unreadable: [], tests: Array.from({ length: 3000 }, (_, n) => copy(n)) }
    const markdown = formatMarkdown(large)
    expect(Buffer.byteLength(markdown)).toBeLessThan(2 ** 20)
    expect(markdown).toMatch(/[\d,]+ more did not fit here/)
    expect(
      formatAnnotations(large, (file) => file)
        .map((line) => /line=(\d)/.exec(line)![1])
        .join(''),
    ).toBe('1111111111')
  })
})

test("with redact no output of ours holds the data, not even through another assertion's message", async () => {
  const { run, json, summary, commands } = await report({ plugin: { redact: true }, env: { UNLOADABLE: '1' } })
  expect(json + summary + commands.join()).not.toContain('SECRET')
  expect(run.errors).toEqual([{ file: 'test/runs/reported-too.run.ts', message: expect.stringContaining('redact') }])
  expect(summary).toContain('<tmp>/broken.jsonl:2: The JSON ends before it is complete.')
  expect(commands).toHaveLength(3)
})

test('projects share one report, and github: false keeps GitHub out of it', async () => {
  const projects = ['one', 'two'].map((name) => ({ extends: true, test: { name } }))
  const { run, output, summary, commands } = await report({
    plugin: { github: false },
    test: { projects },
    args: ['too'],
  })
  expect(run.tests.map(({ project }) => project)).toEqual(['one', 'two'])
  expect(output.match(/Report: /g)).toHaveLength(1)
  expect([summary, commands]).toEqual(['', []])
})

test('a report that cannot be written fails a run that passed', async () => {
  const { status, output } = await report({ plugin: { report: `${FOLDER}/sound.jsonl/out` }, args: ['too'] })
  expect(status).toBe(1)
  expect(output).toMatch(/Could not write the report in <tmp>\/sound\.jsonl\/out: E/)
})
