/** The build precompiles these; see scripts/precompile-template.ts. */
declare module "*.hbs" {
  const render: (context: object) => string;
  export default render;
}
