variable "environment" {
  type = string
}

variable "cidr" {
  description = "The network's address range"
  type        = string
}

resource "terraform_data" "subnet" {
  for_each = { public = 0, private = 1 }
  input = {
    name = "${var.environment}-${each.key}"
    cidr = cidrsubnet(var.cidr, 8, each.value)
  }
}

output "subnets" {
  value = { for kind, subnet in terraform_data.subnet : kind => subnet.input.cidr }
}
