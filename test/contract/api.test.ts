import { expect, test } from 'vitest'
import { HELP } from '../../dist/src/cli/usage.js'
import { CODES } from '../../dist/src/core/codes.js'
import { readJson } from '../support/index.ts'
import { declarationsOf, type Declaration } from './declarations.ts'

/** The codes have a section of their own, and only we call an executor. */
const NOT_FOLLOWED = new Set(['CODES', 'Task', 'RunContext'])

const byName = (a, b) => a.name.localeCompare(b.name, 'en')
const section = (title, lines, between = '\n') => `## ${title}\n\n${lines.join(between)}\n`

function entryPoints() {
  const scripts = Object.entries<string>(readJson('package.json').exports).filter(([, path]) => path.endsWith('.js'))
  return scripts.map(([entry, path]) => {
    const file = declarationsOf(path)
    const declared = file.exports.map((name) => file.find(name)!).sort(byName)
    if (entry === './setup') declared.push(declarationsOf('dist/matchers/all.js').find('module vitest')!)
    return { name: `vitest-llm-data${entry.slice(1)}`, declared }
  })
}

/** All that the exports name, however indirectly. Where two have one name, each says what uses it. */
function namedBy(exported: Declaration[]) {
  const users = new Map(exported.map((each) => [each, '']))
  for (const user of users.keys())
    for (const used of user.uses()) if (!users.has(used) && !NOT_FOLLOWED.has(used.name)) users.set(used, user.name)
  const all = [...users.keys()]
  const isAmbiguous = ({ name }) => all.filter((other) => other.name === name).length > 1
  return all
    .slice(exported.length)
    .sort(byName)
    .map((each) => (isAmbiguous(each) ? `// Of ${users.get(each)}\n${each.text}` : each.text))
}

function listing() {
  const entries = entryPoints()
  const codes = Object.entries(CODES).map(
    ([code, { severity, perRow }]) => `${code.padEnd(32)}${severity}${perRow ? ', counts rows' : ''}`,
  )
  const flags = HELP.match(/(?<=^ {2}|, )--[a-z-]+( [A-Z,]+)?/gm)!
  return [
    '# The public API\n\n`npm run api` writes this file. A line that is changed or gone may break a user.\n',
    ...entries.map(({ name, declared }) =>
      section(
        name,
        declared.map(({ text }) => text),
        '\n\n',
      ),
    ),
    section(
      'Types that those name, and that are not exported',
      namedBy(entries.flatMap(({ declared }) => declared)),
      '\n\n',
    ),
    section('Command line', [HELP.split('\n')[0], ...flags.sort()]),
    section('Finding codes', codes.sort()),
  ].join('\n')
}

test('the public API is as listed (if the change is meant, run npm run api)', async () => {
  await expect(listing()).toMatchFileSnapshot('api.txt')
})
