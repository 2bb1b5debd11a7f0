import { readdirSync, readFileSync } from 'node:fs'

export const PAGES = [
  'README.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
]

export const read = (path) => readFileSync(path, 'utf8')

/** The fenced blocks of one language, each named by its page and line. */
export function blocksOf(language, pages = PAGES) {
  return pages.flatMap((page) => {
    const text = read(page)
    return [...text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\`$`, 'gm'))].map((match) => ({
      name: `${page.replace(/^docs\/|\.md$/g, '')}-${text.slice(0, match.index).split('\n').length}`,
      code: match[1]!,
    }))
  })
}

export const proseOf = (page) => read(page).replaceAll(/^```[^]*?^```$/gm, '')

/** The text under each heading, up to the next. */
export function sectionsOf(page) {
  return proseOf(page)
    .split(/^#+ /m)
    .slice(1)
    .map((section) => ({ heading: section.split('\n', 1)[0]!, text: section }))
}
