// SPDX-License-Identifier: MIT
// A GPIO chip with the label of a Pi 4's header. It logs each change of an output, and its inputs read high.
#include <linux/gpio/driver.h>
#include <linux/module.h>

#define LINES 58

static bool is_output[LINES], level[LINES];
static bool persist; // as a Pi without dtparam=strict_gpiod: an output that is let go of keeps its level
module_param(persist, bool, 0644);

static void set(struct gpio_chip *chip, unsigned int line, int value)
{
	if (level[line] != !!value)
		pr_info("header: GPIO %u is %d\n", line, !!value);
	level[line] = value;
}

static int get(struct gpio_chip *chip, unsigned int line)
{
	return is_output[line] ? level[line] : 1;
}

static int get_direction(struct gpio_chip *chip, unsigned int line)
{
	return is_output[line] ? GPIO_LINE_DIRECTION_OUT : GPIO_LINE_DIRECTION_IN;
}

static int make_output(struct gpio_chip *chip, unsigned int line, int value)
{
	is_output[line] = true;
	set(chip, line, value);
	return 0;
}

static int make_input(struct gpio_chip *chip, unsigned int line)
{
	is_output[line] = false;
	set(chip, line, 0); // the relay's resistor to ground
	return 0;
}

static void let_go(struct gpio_chip *chip, unsigned int line)
{
	if (!persist)
		make_input(chip, line);
}

static struct gpio_chip header = {
	.label = "pinctrl-bcm2711", .owner = THIS_MODULE, .base = -1, .ngpio = LINES, .get = get, .set = set,
	.get_direction = get_direction, .direction_output = make_output, .direction_input = make_input, .free = let_go,
};

static int __init start(void)
{
	return gpiochip_add_data(&header, NULL);
}
module_init(start);
MODULE_LICENSE("Dual MIT/GPL");
