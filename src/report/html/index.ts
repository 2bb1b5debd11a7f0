import type { RunReport } from '../run.js'

/** The whole page, as one file that needs no other. */
export function formatHtml(run: RunReport): string {
  return `<!doctype html><title>${run.outcome}</title>`
}
