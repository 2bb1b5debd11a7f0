import { basename } from 'node:path'
import type { FindingCode } from '../../core/codes.js'
import { finding, type Found } from '../../core/report.js'

/** The finding, or nothing where it does not apply. */
export function findingIf(applies: boolean, code: FindingCode, parts: Parameters<typeof finding>[1]): Found[] {
  return applies ? [finding(code, parts)] : []
}

/** For a finding that is met in batches and mended in a file: its first line then says where. */
export function withFirstLine(found: Found): Found {
  const { file, line } = found.cases[0]?.location ?? {}
  if (file === undefined || line === undefined) return found
  return { ...found, summary: `${found.summary} (${found.count > 1 ? 'the first is ' : ''}${basename(file)}:${line})` }
}
