/* `make generate` writes this from drawing/heat.py, svg.py and themes.py. */

export const HEAT_SCALE = [256, 64, 16, 4, 1];
export const MEASURES = {"macs": "MACs", "parameters": "Parameters", "memory": "Activation memory"};
export const COSTS = ["macs", "memory"];
export const METRICS = {"indent": 12, "title_baseline": 18.5, "line_baseline": 33, "line_height": 14, "margin": 16, "legend_height": 64, "swatch": 68};
export const SIGNS = {"added": "+", "removed": "–", "changed": "Δ"};
export const TINTS = 6;
