import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      // The type checker finds undefined names, and knows the browser's.
      "no-undef": "off",
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' text must stay text.",
        })),
      ],
    },
  },
];
