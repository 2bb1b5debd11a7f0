import type { FindingCode } from '../../core/codes.js'
import { finding, type Found } from '../../core/report.js'

/** The finding, or nothing where it does not apply. */
export function findingIf(applies: boolean, code: FindingCode, parts: Parameters<typeof finding>[1]): Found[] {
  return applies ? [finding(code, parts)] : []
}
