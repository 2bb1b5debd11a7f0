import { resolve } from 'node:path'
import { expect, test } from 'vitest'
import { conversations, dataset, loadTokenizer } from 'vitest-llm-data'
import { preferenceSuite } from '../../dist/src/suites/preference.js'
import { cli } from '../cli/support.ts'
import { codesOf, errorCodesOf, failure, folderWith, jsonLines, lastReport, SAMPLE } from '../support/index.ts'
import { checksOf } from '../support/run-suite.ts'

const chat = (question, more = {}, answer = 'A wren.') => ({
  messages: [
    { role: 'user', content: question },
    { role: 'assistant', content: answer },
  ],
  ...more,
})
const FILES = { 'set/a.png': 'png', 'set/a.wav': 'wav', 'set/a.mp4': 'mp4', 'set/empty.png': '' }
const NEAR = { 'set/images/b.png': 'png', 'c.png': 'png', 'far/d.png': 'png' }
const folderOf = (rows) => folderWith({ ...FILES, ...NEAR, 'set/train.jsonl': jsonLines(rows) })
const saved = (...rows) => conversations(`${folderOf(rows)}/set/train.jsonl`)
const ASK = { type: 'text', text: 'Which bird?' }
const SOUND = chat('<image>Which bird?', { images: ['a.png'] })
const bytes = { bytes: 'AAAA', path: 'gone.png' }

test.for<[string, object]>([
  ['each kind', chat('<image><audio><video>?', { images: ['a.png'], audios: ['a.wav'], videos: ['a.mp4'] })],
  [
    "LLaVA's",
    {
      image: 'b.png',
      conversations: [
        { from: 'human', value: '<image>\n?' },
        { from: 'gpt', value: '.' },
      ],
    },
  ],
  ["LLaVA's video", chat('<image>\nWho?', { video: 'a.mp4' })],
  ['a path from the parent folder', chat('<image>?', { images: ['c.png'] })],
  ['frames', chat('<video>?', { videos: [['a.png', 'a.png']] })],
  ['addresses and data', chat('<image><image>?', { images: ['s3://birds/b.png', 'data:image/png;base64,AA=='] })],
  ['bytes beside a name', chat([{ type: 'image', text: null }, ASK], { images: [bytes] })],
  ['a part with its own file', chat([{ type: 'image', path: 'a.png' }, ASK])],
  ['a list as text', chat('<image>?', { images: "['a.png']" })],
  ["Qwen's", chat('<|vision_start|><|image_pad|><|image_pad|><|vision_end|>?', { images: ['a.png'] })],
  ["Phi's", chat('<|image_1|> Is <|image_1|> a wren?', { images: ['a.png'] })],
  ['a column of another name', chat([{ type: 'image' }, ASK], { file_name: 'a.png' })],
  ['an id for the picture', chat('<image>Which bird?', { image_id: 7 })],
  ['a row without media', chat('Which bird?', { images: [], audios: null })],
  ["a container's image", chat('Fix the bug.', { image: 'python:3.11' })],
  ['the source of frames', chat('<image>?', { images: ['a.png'], video: 'gone.mp4', audio_url: 'https://a.test/a' })],
  ['a page for a picture', chat('<image>Write the HTML.', { images: ['a.png'] }, '<video></video><audio>')],
])('is quiet on %s', async ([, row]) => {
  await expect(saved(SOUND, row)).toBeWellFormedConversations({ strict: true })
})

test.for([
  'How do I use <video> on my page?',
  '<video> tag will not autoplay. Why?',
  'What does this do?\n```\n<image>\n```',
  'Is `<audio>` enough?',
  '<audio>\n  <source src="a.mp3">\n</audio>',
  'Explain this SVG element:\n<image>',
  'Why does LLaVA have an <image> token?',
  '[IMG]https://a.test/a.png[/IMG] shows nothing',
  'Usage: convert <image> <size>',
])('%j speaks of a tag', async (text) => {
  await expect(saved(SOUND, chat(text), chat('Hi', {}, text))).toBeWellFormedConversations({ strict: true })
})

test.for<[string, string, object]>([
  ['media-count', '1 placeholder for 2 pictures', chat('<image>?', { images: ['a.png', 'a.png'] })],
  ['media-count', '2 placeholders for 1 sound', chat('<audio> or <audio>?', { audio: 'a.wav' })],
  ['media-count', '0 placeholders for 1 picture', chat('Which bird?', { images: ['a.png'] })],
  ['media-count', '0 placeholders for 1 picture', chat([ASK], { images: [bytes] })],
  ['media-count', '0 placeholders for 1 picture', chat('Which bird?', { images: [bytes] })],
  ['media-count', '1 placeholder for 0 pictures', chat('<image>Which bird?')],
  ['media-count', '1 placeholder for 0 videos', chat('Which bird?\n<video>', { videos: null })],
  ['media-count', '1 placeholder for 0 pictures', chat('Is <image> a wren?', { images: [] })],
  ['media-count', '1 placeholder for 0 videos', chat('<video>\nWhich browser is this?', { videos: [] })],
  ['media-count', '1 placeholder for 0 pictures', chat([{ type: 'image' }, ASK])],
  ['media-missing', 'a picture is not found', chat('<image>?', { images: ['gone.png'] })],
  ['media-missing', 'a picture is not found', chat('<image>?', { images: ['images'] })],
  ['media-missing', 'a picture is not found', chat('<image>?', { images: ['a\0.png'] })],
  ['media-missing', 'a picture is not found', chat('<image>?', { image: { bytes: null, path: 'gone.png' } })],
  ['media-missing', 'a picture is not found', chat([{ type: 'image_url', image_url: { url: 'file:///gone.png' } }])],
  ['media-missing', 'a video is not found', chat('<video>?', { videos: [['a.png', 'gone.png']] })],
  ['media-missing', 'a picture is an empty file', chat('<image>?', { images: ['empty.png'] })],
  ['media-missing', 'a picture has neither a file nor data', chat('<image>?', { images: [null] })],
  ['media-missing', 'a sound has neither a file nor data', chat([{ type: 'input_audio', input_audio: { data: '' } }])],
])('%s: %s, in case %#', async ([code, note, row], { task }) => {
  await expect(saved(SOUND, row)).not.toBeWellFormedConversations()
  expect(codesOf(task)).toEqual({ [code]: 1 })
  expect(lastReport(task).findings[0].cases[0]).toMatchObject({ location: { line: 2 }, note })
  expect(lastReport(task).metrics.faultyConversations).toBe(1)
})

test("TRL's rows need no placeholders, where none has any", async ({ task }) => {
  const asked = { prompt: [{ role: 'user', content: '?' }], completion: 'A wren.', images: ['a.png'] }
  await expect(saved(asked, chat('Which bird?', { images: [bytes] }))).toBeWellFormedConversations({ strict: true })
  expect(lastReport(task).metrics.faultyConversations).toBe(0)
})

test('mediaFolder is where the paths start', async () => {
  const folder = folderOf([chat('<image>?', { images: ['d.png'] })])
  const data = conversations(`${folder}/set/train.jsonl`)
  expect(await failure(expect(data).toBeWellFormedConversations())).toMatch(/media-missing[^]*d\.png/)
  await expect(data).toBeWellFormedConversations({ mediaFolder: `${folder}/far` })
  expect(await failure(expect(data).toBeWellFormedConversations({ mediaFolder: 'nowhere' }))).toContain('not a folder')
  expect((await cli(resolve(folder), 'check', 'set/train.jsonl')).status).toBe(1)
  expect((await cli(resolve(folder), 'check', 'set/train.jsonl', '--media-folder', 'far')).status).toBe(0)
})

test('a placeholder is a control token only where it stands for nothing', async ({ task }) => {
  const addTokens = ['<image>', '<|vision_start|>', '<|image_pad|>', '<|vision_end|>']
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, { addTokens })
  const qwen = chat('<|vision_start|><|image_pad|><|vision_end|>?', { images: ['a.png'] })
  await expect(saved(SOUND, qwen)).toBeWellFormedConversations({ tokenizer })
  await expect([SOUND, qwen]).toHaveCleanText({ tokenizer })
  for (const row of [chat('Is `<image>` in SVG?'), chat('<image><|endoftext|>', { images: ['a.png'] })]) {
    await expect(saved(row)).not.toBeWellFormedConversations({ tokenizer })
    expect(errorCodesOf(task)).toEqual(['control-token-in-content'])
  }
})

test('the sides of a pair have its media', async () => {
  const [asked, chosen] = SOUND.messages
  const turnsOf = async (images) => {
    const pair = { prompt: [asked], chosen: [chosen], rejected: [{ ...chosen, content: 'An owl.' }], images }
    const data = dataset(`${folderOf([pair])}/set/train.jsonl`)
    return (await checksOf(preferenceSuite({ data }))).find((line) => line.startsWith('conversations'))
  }
  expect(await turnsOf(['a.png'])).toBe('conversations passed')
  expect(await turnsOf(['gone.png'])).toBe('conversations failed media-missing media-missing')
})

test('so have those of a plain pair, and the command takes their folder', async () => {
  const folder = folderOf([{ question: '<image>Which bird?', chosen: 'A wren.', rejected: 'An owl.', image: 'd.png' }])
  expect((await cli(resolve(folder), 'check', 'set/train.jsonl')).output).toContain('error media-missing')
  expect((await cli(resolve(folder), 'check', 'set/train.jsonl', '--media-folder', 'far')).status).toBe(0)
})
