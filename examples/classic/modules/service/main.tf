variable "environment" {
  type = string
}

variable "name" {
  type = string
}

variable "subnet" {
  description = "The address range to place the service in"
  type        = string
}

variable "host" {
  description = "The service's number within the subnet"
  type        = number
  default     = 10
}

variable "port" {
  type = number
}

resource "terraform_data" "server" {
  input = {
    name    = "${var.environment}-${var.name}"
    address = "${cidrhost(var.subnet, var.host)}:${var.port}"
  }
}

# Like a real server's address, this is known only once the resource is applied.
output "address" {
  value = terraform_data.server.output.address
}
