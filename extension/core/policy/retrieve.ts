// Chooses the skills for a task by the words that they share with it. It needs no embedding model.
import type { Skill } from "./skills";

const MOST_SKILLS = 5;
/** The usual constants of Okapi BM25. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;

const FILLER = new Set(
  "a an and are as at be by do for from if in is it its not of on or that the then this to use what when with you your".split(
    " ",
  ),
);

function wordsOf(text: string): string[] {
  return (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [])
    .filter((word) => !FILLER.has(word))
    .map((word) => word.replace(/(?<=.{2}[^s])s$/, ""));
}

/** The best five, the best first. */
export function bestSkills(skills: Skill[], instruction: string): Skill[] {
  const documents = skills.map((skill) => ({ skill, words: wordsOf(skill.text), score: 0 }));
  const meanLength = documents.reduce((sum, { words }) => sum + words.length, 0) / skills.length;
  for (const word of new Set(wordsOf(instruction))) {
    const holders = documents.filter(({ words }) => words.includes(word));
    const rarity = Math.log(1 + (skills.length - holders.length + 0.5) / (holders.length + 0.5));
    for (const document of holders) {
      const count = document.words.filter((each) => each === word).length;
      const length = 1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * document.words.length) / meanLength;
      document.score += (rarity * count * (SATURATION + 1)) / (count + SATURATION * length);
    }
  }
  return documents
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_SKILLS)
    .map(({ skill }) => skill);
}

/** What joins the system prompt. Empty without skills. */
export function skillsPrompt(skills: Skill[], instruction: string): string {
  const texts = bestSkills(skills, instruction).map(({ text }) => `<skill>\n${text}\n</skill>`);
  const lead = "These skills were learned on earlier tasks. Use those that apply.";
  return texts.length ? [lead, ...texts].join("\n\n") : "";
}
