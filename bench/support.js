import { spawnSync } from 'node:child_process'
import { appendFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { corpus } from 'vitest-llm-data'

export const DATA = '../shared/data'
export const MB = 1e6

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

/** Runs a program in a fresh process, and returns what it printed after `RESULT `, as JSON. */
export function measure(command, args, env = {}) {
  const { status, stdout, stderr } = spawnSync(command, args, { encoding: 'utf8', env: { ...process.env, ...env } })
  if (status !== 0) throw new Error(`${args.join(' ')} failed:\n${stdout}${stderr}`)
  return JSON.parse(/^RESULT (.*)$/m.exec(stdout)[1])
}

export async function withScratchFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), 'llm-data-bench-'))
  try {
    return await work(folder)
  } finally {
    rmSync(folder, { recursive: true })
  }
}

/** As `measure`, for a test file in bench/cases. */
export function measureInVitest(name, env) {
  return measure(
    process.execPath,
    ['node_modules/vitest/vitest.mjs', 'run', '--config', 'bench/cases/vitest.config.js', `${name}.run`],
    env,
  )
}

/** Fills a `.jsonl` or `.json` file with the documents of a source, over and over. Returns the number of rows. */
export async function writeRows(file, source, size) {
  const texts = []
  for await (const text of corpus(source)) texts.push(text)
  const isArray = file.endsWith('.json')
  writeFileSync(file, isArray ? '[' : '')
  let rows = 0
  while (statSync(file).size < size) {
    const lines = texts.map((text) => JSON.stringify({ id: rows++, source: 'bench', text }))
    appendFileSync(file, isArray ? `${rows > texts.length ? ',' : ''}${lines.join()}` : `${lines.join('\n')}\n`)
  }
  if (isArray) appendFileSync(file, ']')
  return rows
}
