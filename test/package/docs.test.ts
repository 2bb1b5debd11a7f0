import { existsSync } from 'node:fs'
import { posix } from 'node:path'
import { expect, test } from 'vitest'
import { CHECKS } from '../../dist/matchers/all.js'
import { defineCheck } from 'vitest-llm-data'
import { llmData } from 'vitest-llm-data/plugin'
import { z } from 'zod'
import { CODES } from '../../src/core/codes.ts'
import { failure } from '../support/index.ts'
import { PAGES, proseOf, read, sectionsOf } from './manual.ts'

test('the manual explains every code, with its severity and ceiling', () => {
  const listed = [...read('docs/findings.md').matchAll(/^\| `([a-z-]+)` \| ([EW](?:, rows)?(?:, up to \d+%)?) \|/gm)]
  const facts = Object.entries(CODES).map(([code, { severity, perRow, ceiling }]) => [
    code,
    `${severity[0]!.toUpperCase()}${perRow ? ', rows' : ''}${ceiling ? `, up to ${ceiling * 100}%` : ''}`,
  ])
  expect(Object.fromEntries(listed.map(([, code, mark]) => [code, mark]))).toEqual(Object.fromEntries(facts))
})

const SAMPLE_ARGUMENTS = {
  limit: 1,
  ratio: 1,
  mean: 1,
  tokensPerSecond: 1,
  range: [0, 1],
  schema: z.string(),
  consumer: {},
  check: defineCheck({ name: 'a', faults: { b: { cause: 'c', fix: 'd' } }, visit() {} }),
}

/** A matcher's parameters and options, as its own errors list them. */
async function signatureOf(name) {
  const listed = async (pattern, args) => pattern.exec(await failure(expect({})[name](...args)))[1].split(', ')
  const parameters = (await listed(/It takes \((.*)\)/, Array(9).fill(0))).slice(0, -1)
  const args = parameters.map((parameter) => SAMPLE_ARGUMENTS[parameter] ?? 'a')
  const options = await listed(/The options are (.*)\./, [...args, { unknown: 1 }])
  return { heading: `${name}(${parameters.join(', ')})`, options: options.toSorted() }
}

/** The names that start a section's bullets, or follow its "Also:". */
function optionsIn({ text }): string[] {
  return [...text.matchAll(/(?:^- |Also: )((?:`\w+`(?:, )?)+)/gm)].flatMap(([, names]) => names.match(/\w+/g))
}

const reference = sectionsOf('docs/matchers.md')
const optionsUnder = (title) => optionsIn(reference.find(({ heading }) => heading === title)!)

test('the reference has every matcher, with its parameters and options, and no others', async () => {
  const common = optionsUnder('Options of every matcher')
  const listed = reference
    .filter(({ heading }) => /^to[A-Z]/.test(heading))
    .map((section) => [section.heading, [...optionsIn(section), ...common].toSorted()])
  const facts = {}
  for (const { name } of CHECKS) {
    const { heading, options } = await signatureOf(name)
    facts[heading] = options
  }
  expect(Object.fromEntries(listed)).toEqual(facts)
})

test('the reference has every option of the plugin', async () => {
  const [, options] = /The options are (.*)\./.exec(await failure(() => llmData({ unknown: 1 } as never)))!
  expect(optionsUnder('The plugin').toSorted()).toEqual(options!.split(', ').toSorted())
})

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([link, path, anchor]) => ({
    link: `${page}: ${link}`,
    target: path ? posix.join(posix.dirname(page), path) : page,
    anchor,
  }))

test('every link leads to a file, and to a heading in it', () => {
  const slug = ({ heading }) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-')
  const broken = PAGES.flatMap(linksOf).filter(
    ({ target, anchor }) => !existsSync(target) || (anchor && !sectionsOf(target).map(slug).includes(anchor)),
  )
  expect(broken.map(({ link }) => link)).toEqual([])
})

test('the README links to every page', () => {
  expect(linksOf('README.md').map(({ target }) => target)).toEqual(expect.arrayContaining(PAGES.slice(1)))
})

test("each of the README's recipes takes under 20 lines", () => {
  const recipes = read('README.md')
    .split(/^(?=##)/m)
    .filter((section) => section.startsWith('### '))
  expect(recipes).toHaveLength(4)
  for (const recipe of recipes) {
    const code = [...recipe.matchAll(/^```\w+\n([^]*?)^```$/gm)].map(([, block]) => block).join('')
    expect(code.trimEnd().split('\n').length).toBeLessThan(20)
  }
})

test("the README's failure message is real", async () => {
  const tokens = [464, 279, 312, 508, 290, 341, 1]
  const message = await failure(
    expect({ input_ids: [tokens.slice(0, -1)], labels: [tokens.slice(1)] }).toHaveShiftConsistency(),
  )
  expect(read('README.md')).toContain(`\`\`\`text\n${message}\n\`\`\``)
})
