import Handlebars from "handlebars";

/** The module that stands for a `.hbs` file. Text stays text, and a missing variable is an error. */
export function precompileTemplate(template: string): string {
  const compiled = Handlebars.precompile(template, { noEscape: true, strict: true });
  return `import Handlebars from "handlebars/runtime.js";\nexport default Handlebars.template(${compiled});\n`;
}
