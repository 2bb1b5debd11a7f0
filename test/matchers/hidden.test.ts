// No output shows a secret or personal data, whichever check meets the row.
import { expect, test } from 'vitest'
import {
  chatTemplate,
  collate,
  conversations,
  corpus,
  dataset,
  defineCheck,
  loadTokenizer,
  tokenize,
} from 'vitest-llm-data'
import { z } from 'zod'
import { createContext } from '../../dist/src/core/context.js'
import { unpackIndexes } from '../../dist/src/core/indexes.js'
import { runCheck } from '../../dist/src/run/check.js'
import { CHECKS } from '../../dist/matchers/all.js'
import { cli } from '../cli/support.ts'
import { failure, fileWith, folderWith, jsonLines, SAMPLE } from '../support/index.ts'
import { credentials, PERSONAL, privateKeys } from '../support/secrets.ts'

const [[, TOKEN], , , [, LONG_KEY]] = credentials()
const [KEY] = privateKeys()
const MATCHES = {
  token: TOKEN,
  'long token': LONG_KEY,
  address: PERSONAL[0][1],
  card: PERSONAL[1][1],
  'private key': KEY,
}

const bare = (text) => text.replaceAll(/\\n|[^a-z\d]/gi, '').toLowerCase()

/** Eight characters in a row, whatever stands between them and whatever their case. */
function leaked(output, match) {
  const [shown, secret] = [bare(output), bare(match.replaceAll(/-----.*?-----/g, ''))]
  return Array.from({ length: secret.length - 7 }, (_, i) => secret.slice(i, i + 8)).filter((part) =>
    shown.includes(part),
  )
}

/** All that a failing check says and shows, with its rows of tokens as text. */
async function outputOf(name, subject, ...given) {
  const check = CHECKS.find((each) => each.name === name)!
  const { report } = await runCheck({ check, subject, given }, { ...createContext(), views: [] })
  expect(report.pass, name).toBe(false)
  const rows = report.views!.flatMap((view) =>
    view.kind === 'batch'
      ? view.rows.map(({ tokens }) => Array.from(unpackIndexes(tokens), (at) => view.pieces[at].text).join(''))
      : [],
  )
  return `${JSON.stringify(report)} ${rows.join(' ')}`
}

test.for(Object.entries(MATCHES))('no check shows a %s', async ([, match]) => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, { chatTemplate: `${SAMPLE}/chat/template.jinja` })
  const lead = 'The ferry to the island leaves the old pier at nine, and you need '
  const chat = (answer, question = 'Which is it?') => ({
    messages: [
      { role: 'user', content: question },
      { role: 'assistant', content: answer },
    ],
  })
  for (const text of [match, lead + match, `${lead.slice(40)}${match} and no more`]) {
    const chats = [chat(text)]
    const examples = (options?) => tokenize(conversations(chats), { tokenizer, format: chatTemplate(options) })
    const { length } = await tokenizer.encode(text)
    const lossy = {
      encode: (given) => tokenizer.encode(given.toLowerCase().replaceAll(/[@_ -]/g, ' $& ')),
      decode: (ids) => tokenizer.decode(ids),
    }
    const own = defineCheck({
      name: 'own',
      faults: { own: { cause: 'c', fix: 'f' } },
      visit: (row, flag) => flag('own', { evidence: { row, end: row.text.slice(-12) } }),
    })
    const outputs = [
      await outputOf('toHaveSoundContent', [{ text: `${text} ${'and again '.repeat(900)}` }]),
      await outputOf('toHaveCleanText', [{ text: `${text}\0`, by: text }], { groupBy: 'by' }),
      await outputOf('toHaveNoDuplicates', [chat(text, lead), chat(text, lead)]),
      await outputOf('toHaveNoDuplicates', [{ text: lead.repeat(2) + text }, { text: `${lead.repeat(2) + text} ok` }], {
        similarity: 0.5,
      }),
      await outputOf('toBeDisjointFrom', [{ text: `A ${text} ${lead}` }], [{ text: `B ${text} ${lead}` }]),
      await outputOf(
        'toMatchRowSchema',
        [{ text }],
        z.object({ text: z.string().refine(() => false, { error: ({ input }) => `Not ${String(input)}` }) }),
      ),
      await outputOf('toPassCheck', [{ text }], own),
      await outputOf('toRoundTrip', lossy, corpus([{ text }])),
      await outputOf('toBeWellFormedConversations', [{ messages: [chat(text).messages[1]] }]),
      await outputOf('toSurviveTruncation', examples({ maxLength: length + 10 })),
      await outputOf('toHaveSoundLossMask', collate(examples(), { batchSize: 1 }).map(withoutStop), { tokenizer }),
      await outputOf(
        'toMatchSource',
        collate(examples({ maxLength: length + 15 }), { batchSize: 1 }),
        conversations(chats),
        { tokenizer },
      ),
      await failure(
        expect(dataset(fileWith('a.jsonl', `${JSON.stringify({ text }).slice(0, -2)}\n`))).toHaveCleanText(),
      ),
      await failure(expect(dataset([{ text }]).map(() => Promise.reject(new Error(text)))).toHaveCleanText()),
    ]
    outputs.forEach((output, i) =>
      expect.soft(leaked(output, match), `output ${i}: ${output.slice(0, 1500)}`).toEqual([]),
    )
  }
})

test('nor do short excerpts, tokens with their ids, or an argument that is a key by its name', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, { chatTemplate: `${SAMPLE}/chat/template.jinja` })
  const side = (question, content) => [
    { role: 'user', content: question },
    { role: 'assistant', content },
  ]
  const pairs = [{ chosen: side('It is: 536-22-8714', 'Yes.'), rejected: side('It is 536-22-8714', 'No.') }]
  const tokens = await outputOf('toBeValidPreferencePairs', tokenize(pairs, { tokenizer, format: chatTemplate() }))
  expect(
    Object.values<string>(
      JSON.parse(tokens.slice(0, tokens.lastIndexOf('} ') + 1)).findings[0].cases[0].evidence,
    ).join(),
  ).not.toMatch(/"[^" ]*\d[^" ]*"/)

  const question = {
    question: 'When?',
    context: 'It is 536-22-8714 in March.',
    answers: { text: ['March'], answer_start: [12] },
  }
  expect(await outputOf('toHaveAnswersAtOffsets', [question])).not.toContain('8714')

  const [, key] = credentials().find(([kind]) => kind === 'an AWS secret key')!
  const tools = [
    { name: 'f', parameters: { type: 'object', properties: { aws_secret_access_key: { type: 'integer' } } } },
  ]
  const call = {
    role: 'assistant',
    tool_calls: [{ function: { name: 'f', arguments: { aws_secret_access_key: key } } }],
  }
  const output = await outputOf('toBeWellFormedConversations', [
    { tools, messages: [{ role: 'user', content: 'Go.' }, call] },
  ])
  expect(leaked(output, key)).toEqual([])
})

function withoutStop(batch) {
  const labels = Array.from(batch.labels[0])
  labels[labels.findLastIndex((label) => label !== -100)] = -100
  return { ...batch, labels: [labels] }
}

test('the command shows none', async () => {
  const rows = Object.values(MATCHES).map((match) => ({ instruction: `Is ${match} mine?`, output: `It is ${match}` }))
  const folder = folderWith({ 'a.jsonl': jsonLines([...rows, ...rows]) })
  for (const flags of [[], ['--json']]) {
    const { status, output } = await cli(folder, 'check', 'a.jsonl', ...flags)
    expect([status, output.includes('a GitHub token')]).toEqual([1, true])
    expect(Object.values(MATCHES).flatMap((match) => leaked(output, match))).toEqual([])
  }
})
